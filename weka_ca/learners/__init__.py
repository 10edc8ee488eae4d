"""SPEC parsing, feature selection and ``Learner``, the one fit and predict pipeline."""
