"""Checking the decoded size of a Parquet file before it is allocated.

The footer's sizes are those before decoding, and dictionary, run-length and prefix encoding can expand
a value any number of times.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from weka_ca.data import limits
from weka_ca.data.options import ReadOptions
from weka_ca.data.readers.parquet_pages import DICTIONARY_ENCODINGS, PREFIX_ENCODING, iterate_pages
from weka_ca.errors import InputError
from weka_ca.estimators.encoding.context import format_option
from weka_ca.estimators.encoding.formats import ArrowArray

_CELL_BYTES = 8
_NESTED_VALUE_BYTES = 32  # Lists and structs are converted to text through Python objects.
_BATCH_BYTES = 2**25


class _EncodedStrings(NamedTuple):
    """The strings of one column chunk that share storage in the file."""

    name: str
    leaf_index: int
    row_group: int
    value_count: int
    max_length: int
    """An upper bound."""
    is_prefix_encoded: bool


def check_decoded_size(
    path: Path, file: ParquetFile, skipped_names: Collection[str], options: ReadOptions
) -> None:
    """Raise InputError if the columns other than ``skipped_names`` would decode to more than the limit."""
    limit = max(limits.MAX_BYTES, limits.MAX_EXPANSION_RATIO * path.stat().st_size)
    sizes, strings = _read_stored_sizes(path, file, skipped_names)

    def is_bound_within_limit() -> bool:
        return sizes.total() + sum(chunk.value_count * chunk.max_length for chunk in strings) <= limit

    # Each step costs more and gives a tighter bound. An ordinary file passes the first or the second.
    if sizes.total() <= limit and not is_bound_within_limit():
        strings = [chunk._replace(max_length=_read_max_length(path, file, chunk)) for chunk in strings]
    if is_bound_within_limit():
        return
    for chunk in sorted(strings, key=lambda chunk: -chunk.value_count * chunk.max_length):
        if sizes.total() <= limit:
            sizes[chunk.name] += _measure_strings(file, chunk, limit - sizes.total())
    if sizes.total() > limit:
        ((name, size),) = sizes.most_common(1)
        advice = f"; column {name!r} is the largest, and {format_option('--ignore', name, 'COLUMN')} skips it"
        is_required = options.training.columns or name in (options.target, options.group)
        raise InputError(
            f"{path}: the decoded size exceeds the limit of {limit:,} bytes"
            + (advice if 2 * size > sizes.total() and not is_required else "")
        )


def _read_stored_sizes(
    path: Path, file: ParquetFile, skipped_names: Collection[str]
) -> tuple[Counter[str], list[_EncodedStrings]]:
    """Return each column's size apart from the strings that share storage, and those strings."""
    metadata, sizes, strings = file.metadata, Counter[str](), []
    row_groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    row_count = max(metadata.num_rows, sum(row_group.num_rows for row_group in row_groups))
    limits.check_shape(str(path), row_count, metadata.num_columns)
    leaves = [(field, *leaf) for field in file.schema_arrow for leaf in _iterate_leaves(field.type)]
    with path.open("rb") as stream, mmap(stream.fileno(), 0, access=ACCESS_READ) as content:
        for leaf_index, (field, leaf_type, min_values_per_row) in enumerate(leaves):
            is_nested = leaf_type != field.type
            if field.name in skipped_names or (pa.types.is_primitive(leaf_type) and not is_nested):
                sizes[field.name] += _CELL_BYTES * row_count
                continue
            value_bytes = (_NESTED_VALUE_BYTES if is_nested else _CELL_BYTES) + max(
                0, file.schema.column(leaf_index).length
            )
            is_expanded = is_nested or not pa.types.is_dictionary(leaf_type)
            for group_index, row_group in enumerate(row_groups):
                pages = list(iterate_pages(content, chunk := row_group.column(leaf_index)))
                value_count = max(
                    sum(page.value_count for page in pages), row_group.num_rows * min_values_per_row
                )
                sizes[field.name] += value_count * value_bytes + sum(page.byte_count for page in pages)
                shared = [page for page in pages if page.encoding in (*DICTIONARY_ENCODINGS, PREFIX_ENCODING)]
                if shared and is_expanded and chunk.physical_type == "BYTE_ARRAY":
                    count = sum(page.value_count for page in shared)
                    length = max(
                        (page.byte_count for page in pages if page.encoding in (None, PREFIX_ENCODING)),
                        default=0,
                    )
                    has_prefixes = any(page.encoding == PREFIX_ENCODING for page in shared)
                    strings.append(
                        _EncodedStrings(field.name, leaf_index, group_index, count, length, has_prefixes)
                    )
    return sizes, strings


def _iterate_leaves(arrow_type: Any, min_values_per_row: int = 1) -> Iterator[tuple[Any, int]]:
    """Yield the type of each Parquet column that stores ``arrow_type``, and its minimum values per row."""
    storage_type = getattr(arrow_type, "storage_type", arrow_type)
    if not storage_type.num_fields:
        yield arrow_type, min_values_per_row
    for index in range(storage_type.num_fields):
        list_size = getattr(storage_type, "list_size", 1)
        yield from _iterate_leaves(storage_type.field(index).type, min_values_per_row * list_size)


def _read_max_length(path: Path, file: ParquetFile, chunk: _EncodedStrings) -> int:
    """Return the length of the longest dictionary entry. The first row carries the whole dictionary."""
    if chunk.is_prefix_encoded or chunk.value_count * chunk.max_length < _BATCH_BYTES // 32:
        return chunk.max_length
    with ParquetFile(
        path, metadata=file.metadata, read_dictionary=[chunk.leaf_index], pre_buffer=False, buffer_size=2**16
    ) as encoded_file:
        batches = encoded_file.reader.iter_batches(1, [chunk.row_group], [chunk.leaf_index], False)
        cells: ArrowArray = next(batches).column(0)
    while cells.type.num_fields:
        cells = cells.field(0) if pa.types.is_struct(cells.type) else cells.values
    with suppress(AttributeError):  # An extension type is not read as a dictionary.
        return pc.max(pc.binary_length(cells.dictionary)).as_py() or chunk.max_length
    return chunk.max_length


def _measure_strings(file: ParquetFile, chunk: _EncodedStrings, max_bytes: int) -> int:
    """Decode and discard small batches, until their size exceeds ``max_bytes``."""
    if file.schema.column(chunk.leaf_index).max_repetition_level:  # One row could exceed any batch size.
        return chunk.value_count * chunk.max_length
    batch_size, byte_count = max(1, _BATCH_BYTES // max(chunk.max_length, _CELL_BYTES)), 0
    for batch in file.reader.iter_batches(batch_size, [chunk.row_group], [chunk.leaf_index], False):
        byte_count += batch.nbytes
        if byte_count > max_bytes:
            break
    return byte_count
