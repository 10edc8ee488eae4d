"""Encoding one column by its training attribute and format. Every prediction path ends here."""

import math
from abc import ABC, abstractmethod
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from weka_ca.estimators.encoding.categories import (
    Categorical,
    CategoryMatcher,
    find_null_categories,
    format_value,
    match_categories,
    take_codes,
)
from weka_ca.estimators.encoding.cells import BOOLEAN_CATEGORIES, factorize_cells, is_number_type, is_period
from weka_ca.estimators.encoding.context import CellError, EncodingContext, format_option
from weka_ca.estimators.encoding.formats import ArrowArray, ColumnFormat, ColumnKind
from weka_ca.estimators.encoding.markers import MISSING_MARKERS, PANDAS_MISSING_MARKERS
from weka_ca.estimators.encoding.numeric import NumericParse, parse_missing_numbers, parse_numeric_cells
from weka_ca.formatting import format_count, format_quoted_list
from weka_ca.schema import Array, Attribute

_UNSEEN = -1
_NUMBER_TYPES = (float, int, np.floating, np.bool_, Decimal)
_KIND_PHRASES: dict[ColumnKind | None, str] = {
    ColumnKind.DATE: "had dates",
    ColumnKind.DURATION: "had durations",
    ColumnKind.PERIOD: "had periods",
}


class ColumnEncoder(ABC):
    def __init__(self, attribute: Attribute, column_format: ColumnFormat) -> None:
        self.name, self.format = attribute.name, column_format
        self._cached_codes: tuple[Any, dict[int, float | None]] = None, {}
        """The last categorical dtype of ``encode_first_cell``, and its results by pandas's code."""

    @abstractmethod
    def encode_cells(self, cells: ArrowArray, context: EncodingContext) -> Array:
        """Encode an array of one of the types of ``cells.normalize_type``, or raise CellError."""

    def encode_scalar(self, cell: Any) -> float | None:
        """The shortcut for a few rows. Return None if ``cell`` needs parsing, a warning or an error."""
        return None

    def encode_first_cell(self, array: Any) -> float | None:
        """Apply ``encode_scalar`` to the first cell of the array behind a pandas column."""
        if type(array) is np.ndarray:
            return self.encode_scalar(array.item(0))
        if (pandas_codes := getattr(array, "codes", None)) is None:
            return self.encode_scalar(array[0])
        dtype, codes = self._cached_codes  # pandas is slow to look up a category.
        if dtype is not array.dtype:
            _, codes = self._cached_codes = array.dtype, {}
        if (pandas_code := pandas_codes.item(0)) not in codes:
            codes[pandas_code] = self.encode_scalar(array[0])
        return codes[pandas_code]

    def encode_array(self, array: Any, context: EncodingContext) -> Array | None:
        """The shortcut for the array behind a pandas column. Return None if it needs ``encode_cells``."""
        return None


def create_column_encoder(attribute: Attribute, column_format: ColumnFormat) -> ColumnEncoder:
    if column_format.is_empty:
        return EmptyEncoder(attribute, column_format)
    return (NominalEncoder if attribute.is_nominal else NumericEncoder)(attribute, column_format)


class EmptyEncoder(ColumnEncoder):
    def encode_cells(self, cells: ArrowArray, context: EncodingContext) -> Array:
        categories, indices = factorize_cells(cells)
        markers = {None, *MISSING_MARKERS, *self.format.missing}
        if len(
            rows := np.flatnonzero(take_codes([text not in markers for text in categories], indices) == 1)
        ):
            clause = f"{self.name!r} was empty in training, so it is read as missing"
            context.add_warning(f"Column {clause}.", f"column {clause}", rows)
        return np.full(len(cells), np.nan)

    def encode_scalar(self, cell: Any) -> float | None:
        return math.nan if _is_null(cell) else None


class NumericEncoder(ColumnEncoder):
    def __init__(self, attribute: Attribute, column_format: ColumnFormat) -> None:
        super().__init__(attribute, column_format)
        markers = column_format.missing
        self._missing_numbers = frozenset(parse_missing_numbers(markers).tolist() if markers else ())
        self._reads_plain_numbers = column_format.reads_plain_numbers

    def encode_scalar(self, cell: Any) -> float | None:
        if cell is None:
            return math.nan
        if not (self._reads_plain_numbers and (isinstance(cell, _NUMBER_TYPES) or _is_integer(cell))):
            return None
        number = float(cell)
        return None if math.isinf(number) else math.nan if number in self._missing_numbers else number

    def encode_cells(self, cells: ArrowArray, context: EncodingContext) -> Array:
        parse, kind = parse_numeric_cells(self.name, cells, self.format), self.format.kind
        if parse.invalid_rows is not None:
            return self._encode_booleans(cells, parse.invalid_rows[0])
        is_other_kind = kind and parse.format.kind not in (kind, ColumnKind.NUMBER)
        if is_period(cells):  # Without pandas, Arrow reads the periods of a Parquet file as plain ordinals.
            is_other_kind = kind not in (None, ColumnKind.NUMBER) and parse.format.unit != self.format.unit
        if is_other_kind and (is_present := ~np.isnan(parse.values)).any():
            raise self._build_type_error(cells, is_present.argmax(), is_text=False)
        if self.format.has_dotted_integers and is_number_type(cells):
            self._check_integers(cells, parse.values)
        return self.accept_parse(parse, context)

    def accept_parse(self, parse: NumericParse, context: EncodingContext) -> Array:
        """Raise the parse's error or record its note, and return its values without the missing ones."""
        if parse.ambiguity_error:
            raise parse.ambiguity_error
        if parse.note:
            context.notes.append(parse.note)
        values = parse.values
        if self._missing_numbers:
            values = np.where(np.isin(values, parse_missing_numbers(self.format.missing)), np.nan, values)
        if self.format.is_from_reader and (is_infinite := np.isinf(values)).any():
            rows = np.flatnonzero(is_infinite)
            context.add_warning(
                f"Column {self.name!r} has {format_count(len(rows), 'infinite value')}, "
                f"first on {context.format_location(rows[0])}, read as missing.",
                f"column {self.name!r} is infinite, and is read as missing",
                rows,
            )
            values = np.where(is_infinite, np.nan, values)
        return values

    def _encode_booleans(self, cells: ArrowArray, invalid_row: int) -> Array:
        """An estimator that was fitted on a DataFrame has a numeric attribute for each boolean column."""
        column, markers = factorize_cells(cells), {*MISSING_MARKERS, *self.format.missing}
        column = column.mask_markers(markers)
        booleans, non_booleans = match_categories(column, Attribute(self.name, tuple(BOOLEAN_CATEGORIES)))
        if non_booleans or self.format.kind in _KIND_PHRASES:
            raise self._build_type_error(cells, invalid_row, is_text=True)
        return booleans

    def _check_integers(self, cells: ArrowArray, values: Array) -> None:
        """Reject the fractions that a CSV parser makes of 1.200, and the floats that it makes of 5.000."""
        is_ambiguous = np.isfinite(values) & (values != np.floor(values))
        # A null also makes floats of integers, and a value of 1000 or more shows that the parser was right.
        if pa.types.is_floating(cells.type) and not is_ambiguous.any() and (np.abs(values) < 1000).all():
            is_ambiguous = values != 0
        if is_ambiguous.any():
            raise CellError(
                f"column {self.name!r} had integers such as 1.200 in training, but contains the float "
                f"{values[is_ambiguous][0]}",
                is_ambiguous.argmax(),
                "pass the column as strings or integers, or use thousands='.' and decimal=',' in pandas",
            )

    def _build_type_error(self, cells: ArrowArray, row_index: Any, is_text: bool) -> CellError:
        example, kind, unit = format_value(cells[row_index].as_py()), self.format.kind, self.format.unit
        trained = f"{_KIND_PHRASES.get(kind, 'was numeric')} in training"
        trained += f", with the unit {unit!r}" if unit else ""
        fix = "write it as YYYY-MM-DD" if kind is ColumnKind.DATE else "fix the value"
        marker = (
            example.strip() if kind else example
        )  # The cells of a known kind are stripped before matching.
        return CellError(
            f"column {self.name!r} {trained}, but contains {format_quoted_list([example])}",
            row_index,
            fix,
            f"{fix} or use {format_option('--missing', marker, 'TEXT')}" if is_text else None,
        )


class NominalEncoder(ColumnEncoder):
    def __init__(self, attribute: Attribute, column_format: ColumnFormat) -> None:
        super().__init__(attribute, column_format)
        self._values = attribute.values or ()
        self._matcher = CategoryMatcher(self._values)
        self._null_categories = find_null_categories(self._values)
        self._null_code: float = math.nan
        if column_format.null_category is not None:
            self._null_code = self._matcher.exact_codes[column_format.null_category]

    def encode_scalar(self, cell: Any) -> float | None:
        if isinstance(cell, str):
            code = self._find_code(cell)
        elif _is_null(cell):
            is_decided = not self._null_categories or self.format.null_category is not None
            return self._null_code if is_decided else None
        elif (isinstance(cell, _NUMBER_TYPES) or _is_integer(cell)) and not self._matcher.has_equal_values:
            code = self._find_code(format_value(cell))
        else:
            return None
        return None if code == _UNSEEN else code

    def encode_cells(self, cells: ArrowArray, context: EncodingContext) -> Array:
        if is_period(cells) and self.format.kind is None and all(value.isdigit() for value in self._values):
            cells = cells.storage  # Format version 1 named periods by their ordinals.
        column = factorize_cells(cells)
        is_boolean = pa.types.is_dictionary(cells.type) and column.categories == BOOLEAN_CATEGORIES
        return self._encode_factorized(column, context, is_parsed=is_number_type(cells) or is_boolean)

    def encode_array(self, array: Any, context: EncodingContext) -> Array | None:
        from weka_ca.estimators.encoding.column_arrays import factorize_array  # It imports pandas.

        if (column := factorize_array(array)) is None:
            return None
        is_boolean = column.categories == BOOLEAN_CATEGORIES and array.dtype == "category"
        return self._encode_factorized(column, context, is_parsed=is_boolean)

    def _encode_factorized(self, column: Categorical, context: EncodingContext, is_parsed: bool) -> Array:
        """``is_parsed`` says that the categories name numbers or booleans, which have lost their spelling."""
        categories, indices = column
        if tuple(categories) == self._values:
            category_codes = np.arange(len(categories) + 1.0)
            category_codes[-1] = self._null_code
        else:
            found_codes = [self._null_code if text is None else self._find_code(text) for text in categories]
            category_codes = np.array([*found_codes, self._null_code], np.float64)
        codes: Array = category_codes.take(indices)
        self._check_nulls(categories, indices, context)
        if is_parsed and self._matcher.has_equal_values:
            self._check_equal_values(categories, indices, context)
        if (null_category := self.format.null_category) is not None:
            is_literal = take_codes([text == null_category for text in categories], indices) == 1
            if count := ((codes == self._null_code) & ~is_literal).sum():
                context.notes.append(
                    f"Column {self.name!r} has {format_count(count, 'value')} read as {null_category!r}, "
                    "which also stands for an empty cell because training had none."
                )
        if _UNSEEN in category_codes and len(rows := np.flatnonzero(codes == _UNSEEN)):
            unseen = [categories[index] or "" for index in np.unique(indices[rows]).tolist()]
            context.add_warning(
                f"Column {self.name!r} has {format_count(len(rows), 'value')} not seen in training "
                f"({format_quoted_list(unseen)}), read as missing.",
                f"column {self.name!r} has a value not seen in training, which is read as missing",
                rows,
            )
            codes[rows] = np.nan
        return codes

    def _find_code(self, text: str) -> float:
        """Return the category's code, NaN for a missing value, or ``_UNSEEN``."""
        exact_codes = self._matcher.exact_codes
        code = exact_codes.get(text)
        if code is not None or (code := exact_codes.get(stripped := text.strip())) is not None:
            return code
        if stripped in PANDAS_MISSING_MARKERS and self.format.null_category is not None:
            return self._null_code
        if stripped in MISSING_MARKERS or stripped in self.format.missing:
            return math.nan
        code = self._matcher.find_code(stripped)
        return _UNSEEN if code is None else code

    def _check_nulls(self, categories: Any, indices: Array, context: EncodingContext) -> None:
        """Report the nulls that ``pandas.read_csv`` makes of both a category and a missing value."""
        if not (self._null_categories and self.format.null_category is None and (indices < 0).any()):
            return
        names, rows = format_quoted_list(self._null_categories), np.flatnonzero(indices < 0)
        if context.is_request:  # The other rows of a request must not decide the outcome.
            clause = f"a null, which the server cannot distinguish from {names} in a CSV request"
            fix = "send '?' for a missing value, and the category as a JSON string"
            self._report_ambiguity(clause, rows, fix, context)
        elif context.is_pandas and not set(self._null_categories).intersection(categories):
            clause = f"NaN, which pandas reads for both {names} and an empty cell"
            fix = "read the file with keep_default_na=False, or pass '?' for a missing value"
            self._report_ambiguity(clause, rows, fix, context)

    def _check_equal_values(self, categories: Any, indices: Array, context: EncodingContext) -> None:
        """Report the numbers and booleans that a CSV parser makes of more than one category."""
        for index, text in enumerate(categories):
            equal_values = [self._values[code] for code in self._matcher.find_equal_codes(text)]
            if len(equal_values) > 1 and len(rows := np.flatnonzero(indices == index)):
                clause = f"{text}, which a CSV parser reads for each of {format_quoted_list(equal_values)}"
                fix = "pass the value as a string: use dtype=str in pandas, or infer_schema=False in Polars"
                if context.is_request:
                    fix = "send the value as a JSON string"
                self._report_ambiguity(clause, rows, fix, context)

    def _report_ambiguity(self, clause: str, rows: Array, fix: str, context: EncodingContext) -> None:
        cause = f"column {self.name!r} contains {clause}"
        # A model from fit must accept its own training frame, and one of format version 1 keeps its answers.
        if self.format.is_from_reader and self.format.kind:
            raise CellError(cause, rows[0], fix)
        context.add_warning(f"The {cause}; {fix}.", cause, rows)


def _is_null(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float) and cell != cell)


def _is_integer(cell: Any) -> bool:
    return isinstance(cell, np.integer) and not isinstance(cell, np.timedelta64)
