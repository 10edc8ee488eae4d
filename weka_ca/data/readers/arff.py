"""Reading ARFF with WEKA's own parser, so that a file has the same meaning here as in WEKA."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weka_ca.bridge.instances import InstancesData, read_arff
from weka_ca.bridge.jvm import load_java_class
from weka_ca.data import limits
from weka_ca.data.options import ReadOptions
from weka_ca.data.raw_table import RawTable
from weka_ca.data.readers.text import read_text
from weka_ca.errors import InputError
from weka_ca.estimators.encoding.formats import ArrowArray
from weka_ca.formatting import format_quoted_list
from weka_ca.schema import Array, Attribute

_DATA_KEYWORD = re.compile(r"^[ \t]*@data\b", re.IGNORECASE | re.MULTILINE)
_QUOTED_VALUE = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*["]"""
_BATCH_LINES = 4096


def read_table(path: Path, options: ReadOptions) -> RawTable:
    notes: list[str] = []
    text = read_text(path, options.encoding, notes, options.training.encoding)
    if not (data_keyword := _DATA_KEYWORD.search(text)):
        raise InputError(f"{path}: not an ARFF file: it has no @data line")
    line_count = text.count("\n", data_keyword.end())
    limits.check_shape(str(path), line_count, text[: data_keyword.start()].lower().count("@attribute"))
    weka_header, (_, attributes, values, weights, _) = _parse_with_weka(path, text)
    string_indices = [
        index
        for index, attribute in enumerate(attributes)
        if attribute.values and weka_header.attribute(index).isString()
    ]
    # A sparse row implies the first value of each string attribute that it omits.
    string_length = sum(_sum_lengths(attributes[index], values[:, index]) for index in string_indices)
    limits.check_byte_count(str(path), string_length)
    columns = {
        attribute.name: _convert_column(attribute, weka_header.attribute(index), values[:, index])
        for index, attribute in enumerate(attributes)
    }
    lines = _find_row_lines(path, text, data_keyword.end(), len(attributes))
    if len(lines) != len(values):
        raise InputError(
            f"{path}: WEKA read {len(values):,} rows from {len(lines):,} lines; write one row per line"
        )
    has_weights = not (weights == 1).all()
    table = RawTable(
        str(path), columns, options, lines, "line", weights=weights if has_weights else None, notes=notes
    )
    if (is_invalid := ~(np.isfinite(weights) & (weights >= 0))).any():
        row_index = is_invalid.argmax()
        raise table.build_error(
            f"the weight must be finite and non-negative, not {weights[row_index]:g}", row_index
        )
    if has_weights:
        notes.append("The rows have weights, which apply to training and scoring as in WEKA.")
    return table


def _parse_with_weka(path: Path, text: str) -> tuple[Any, InstancesData]:
    try:
        reader = load_java_class("wekaca.ArffStringReader")(f"{text}\n".encode())
        return read_arff(reader)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except load_java_class("java.lang.OutOfMemoryError") as error:
        raise InputError(
            f"{path}: WEKA ran out of memory while reading it; convert it to CSV or Parquet, "
            "or give compare or train a larger --heap"
        ) from error
    except load_java_class("java.lang.Exception") as error:
        cause, _, token_suffix = str(error.getMessage()).partition(", read Token[")
        token = token_suffix.rpartition("]")[0]
        cause += "" if token in ("", "EOL", "EOF") else f" (read {format_quoted_list([token])})"
        raise InputError(f"{path}, line {reader.getLineNumber()}: {' '.join(cause.split())}") from error


def _sum_lengths(attribute: Attribute, codes: Array) -> int:
    lengths = np.array([len(value) for value in attribute.values or ()])
    return int(lengths[codes[~np.isnan(codes)].astype(np.intp)].sum())


def _convert_column(attribute: Attribute, weka_attribute: Any, values: Array) -> ArrowArray:
    cells = pa.array(values, from_pandas=True)
    if attribute.values is not None:
        cells = pa.DictionaryArray.from_arrays(
            cells.cast(pa.int32()), pa.array(attribute.values, pa.string())
        )
        return cells.dictionary_decode() if weka_attribute.isString() else cells
    return cells.cast(pa.int64()).cast(pa.timestamp("ms")) if weka_attribute.isDate() else cells


def _find_row_lines(path: Path, text: str, data_offset: int, attribute_count: int) -> Array:
    """Return each row's line number. Reject a row with extra values, which WEKA would drop silently."""
    first_line = text.count("\n", 0, data_offset) + 1
    lines = pc.split_pattern(pa.array([text[data_offset:]]), "\n").flatten()
    if "'" in text or '"' in text:
        lines = pc.replace_substring_regex(lines, _QUOTED_VALUE, " quoted ")
    if "%" in text:
        lines = pc.replace_substring_regex(lines, "%.*", "")
    is_row = np.asarray(pc.match_substring_regex(lines, r"[^\s,]"))
    if "{" in text[data_offset:]:  # Braces enclose weights and sparse rows.
        lines = pc.replace_substring_regex(lines, r"\{.*", "")
    value_counts = np.concatenate(
        [_count_values(lines[start : start + _BATCH_LINES]) for start in range(0, len(lines), _BATCH_LINES)]
    )
    if (is_too_long := value_counts > attribute_count).any():
        index = is_too_long.argmax()
        raise InputError(
            f"{path}, line {first_line + index}: the row has {value_counts[index]} values, "
            f"but the header declares {attribute_count} attributes"
        )
    return np.flatnonzero(is_row) + first_line


def _count_values(lines: ArrowArray) -> Array:
    space_separated = pc.ascii_trim_whitespace(pc.replace_substring(lines, ",", " "))
    return np.asarray(pc.list_value_length(pc.ascii_split_whitespace(space_separated)))
