"""Reading the page headers of a Parquet file, which pyarrow does not expose.

The decoder obeys the page headers, so they bound its allocations even if the footer understates them.
"""

from collections.abc import Iterator
from mmap import mmap
from typing import Any, NamedTuple

# The values of these constants are those of parquet.thrift and of Thrift's compact protocol.
DICTIONARY_ENCODINGS = (2, 8)
PREFIX_ENCODING = 7
_UNCOMPRESSED_SIZE_FIELD, _COMPRESSED_SIZE_FIELD = 2, 3
_DATA_HEADER_FIELD, _DATA_HEADER_V2_FIELD = 5, 8
_VALUE_COUNT_FIELD, _ENCODING_FIELD, _ENCODING_V2_FIELD = 1, 2, 4
_BOOLEAN_TYPES, _INTEGER_TYPES, _BINARY_TYPE, _STRUCT_TYPE = (1, 2), (4, 5, 6), 8, 12


class Page(NamedTuple):
    byte_count: int
    """The size after decompression and before decoding."""
    value_count: int
    encoding: int | None
    """None for a dictionary page."""


def iterate_pages(content: mmap, chunk: Any) -> Iterator[Page]:
    """Yield the pages of ``chunk``, a ``ColumnChunkMetaData``. Raise ValueError if a header is corrupt."""
    offset = min(filter(None, (chunk.data_page_offset, chunk.dictionary_page_offset)), default=0)
    remaining_count = chunk.num_values
    try:
        while remaining_count > 0:
            header, offset = _read_struct(content, offset)
            offset += header[_COMPRESSED_SIZE_FIELD]
            data = header.get(_DATA_HEADER_FIELD) or header.get(_DATA_HEADER_V2_FIELD, {})
            encoding = data.get(_ENCODING_FIELD if _DATA_HEADER_FIELD in header else _ENCODING_V2_FIELD)
            page = Page(header[_UNCOMPRESSED_SIZE_FIELD], data.get(_VALUE_COUNT_FIELD, 0), encoding)
            if min(page.byte_count, page.value_count, header[_COMPRESSED_SIZE_FIELD]) < 0:
                raise ValueError("a page header has a negative size")
            remaining_count -= page.value_count
            yield page
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("a page header is corrupt") from error


def _read_struct(content: mmap, offset: int) -> tuple[dict[int, Any], int]:
    """Return the integer and struct fields by their IDs, and the offset after the struct."""
    fields: dict[int, Any] = {}
    field_id = 0
    while field_header := content[offset]:
        id_delta, field_type, offset = field_header >> 4, field_header & 0xF, offset + 1
        if not id_delta:
            encoded_id, offset = _read_varint(content, offset)
        field_id = field_id + id_delta if id_delta else encoded_id >> 1
        if field_type == _STRUCT_TYPE:
            fields[field_id], offset = _read_struct(content, offset)
        elif field_type in _INTEGER_TYPES:
            zigzag, offset = _read_varint(content, offset)
            fields[field_id] = (zigzag >> 1) ^ -(zigzag & 1)
        elif field_type == _BINARY_TYPE:
            length, offset = _read_varint(content, offset)
            offset += length
        elif field_type not in _BOOLEAN_TYPES:
            raise ValueError("a page header is corrupt")
    return fields, offset + 1


def _read_varint(content: mmap, offset: int) -> tuple[int, int]:
    value = 0
    for index in range(10):
        byte = content[offset + index]
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, offset + index + 1
    raise ValueError("a page header is corrupt")
