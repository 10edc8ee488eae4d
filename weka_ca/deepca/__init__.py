"""DeepCA: image features from stacked cellular-automaton layers, and classifiers on those features.

An image passes through three stages:

1. ``preprocessing`` decodes, scales and resizes it to planes, an array of shape (3, height, width).
2. One of the ``automata`` applies layers of rules to the planes: by default those of ``texture``, and in
   the other presets those of ``layers``. The statistics of all layers form the image's descriptor.
3. One of the ``heads`` maps the descriptor, or the last feature maps, to class probabilities.

``estimators`` holds the public classes.
"""
