"""Base classes, parameter validation and the table encoder that all estimators share."""
