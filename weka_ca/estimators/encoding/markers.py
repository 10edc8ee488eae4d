"""The strings that denote a missing value."""

MISSING_MARKERS = frozenset({"", "?", "NA", "N/A", "#N/A", "NaN", "nan", "NULL", "<NA>", "\\N"})
"""Missing in any column of strings."""

_SPREADSHEET_ERRORS = {"#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"}
_NULL_WORDS = {"na", "n/a", "n.a.", "N.A.", "NAN", "NaT", "null", "Null", "None", "none", "missing"}
_PLACEHOLDERS = {".", "-", "--", "–", "—"}

NUMERIC_MISSING_MARKERS = MISSING_MARKERS | _SPREADSHEET_ERRORS | _NULL_WORDS | _PLACEHOLDERS
"""Missing in a numeric column. In a nominal column, the additional strings are categories."""

_C_RUNTIME_NANS = {"-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}

PANDAS_MISSING_MARKERS = (
    (MISSING_MARKERS - {"?", "\\N"}) | {"None", "null", "n/a", "#NA", "#N/A N/A"} | _C_RUNTIME_NANS
)
"""What ``pandas.read_csv`` reads as NaN by default."""
