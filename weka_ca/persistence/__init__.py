"""The model file format.

``container`` defines the bytes. ``estimator_codec`` and ``weka_codec`` convert one kind of model each to and
from a container, and ``format`` has the entry points for estimators. ``registry`` lists the estimator kinds,
and ``metadata`` defines what ``weka-ca train`` stores with a model. ``migrations`` reads earlier versions.
"""
