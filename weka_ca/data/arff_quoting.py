"""Quoting for the ARFF files that weka-ca writes."""

_ESCAPES = str.maketrans({"\\": r"\\", "'": r"\'", "%": r"\%", "\n": r"\n", "\r": r"\r", "\t": r"\t"})


def quote_arff_value(text: str) -> str:
    """Quote a name or value with the escapes that WEKA's own writer uses."""
    return f"'{text.translate(_ESCAPES)}'"
