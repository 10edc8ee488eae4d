"""The feature extractors: stacks of automaton layers over the whole image or over patches."""
