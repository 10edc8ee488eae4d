"""Decompressing and decoding a text file."""

import gzip
import math
import zlib
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer

from weka_ca.data import limits
from weka_ca.errors import InputError

DETECTED_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""In order of preference."""

_WIDE_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_PREFIX_BYTES = 2**20
_CHUNK_BYTES = 2**24
_SUSPICIOUS_COMPRESSION_RATIO = 50


def read_text(
    path: Path, encoding: str | None, notes: list[str], fallback_encoding: str | None = None
) -> str:
    """Decode a plain or gzipped file, and convert its line endings to line feeds.

    Without ``encoding``, text that is neither UTF-8 nor UTF-16 is decoded with ``fallback_encoding``, or
    else as Windows-1252 with a message in ``notes``.
    """
    content = _read_bytes(path)
    selected = encoding or _detect_encoding(content)
    if encoding is None and fallback_encoding and selected in (None, "cp1252"):
        encoding = selected = fallback_encoding
    if selected is None and b"\0" not in content:
        raise InputError(f"{path}: not text in UTF-8, UTF-16 or Windows-1252; use --encoding for another")
    text = _decode_bytes(path, content, selected or "latin_1").removeprefix("\ufeff")
    if "\0" in text:
        raise _build_nul_error(path, content, text)
    if encoding is None and selected == "cp1252":
        notes.append("The text is not UTF-8, so it is read as Windows-1252; use --encoding to override.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _detect_encoding(content: bytes) -> str | None:
    """Return the first valid encoding. The library's own ranking can put Windows-1252 above valid UTF-8."""
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=DETECTED_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    valid_encodings = {name for match in matches for name in match.could_be_from_charset}
    return next((name for name in DETECTED_ENCODINGS if name in valid_encodings), None)


def _build_nul_error(path: Path, content: bytes, text: str) -> InputError:
    """Advise an encoding only if it explains the NUL bytes, as UTF-16 without a byte-order mark does."""
    prefix = content[:_PREFIX_BYTES]
    for encoding in _WIDE_ENCODINGS:
        decoded = prefix.decode(encoding, "replace")
        if "\0" not in decoded and 2 * decoded.count("\n") > prefix.count(b"\n") > 1:
            return InputError(f"{path}: the text appears to be {encoding}; use --encoding {encoding}")
    line_number = text.count("\n", 0, text.index("\0")) + 1
    return InputError(
        f"{path}, line {line_number}: not text: it contains a NUL byte; remove the byte, "
        "or correct the suffix if the file has a binary format"
    )


def _read_bytes(path: Path) -> bytes:
    limits.check_byte_count(str(path), path.stat().st_size)
    chunks, is_size_checked = [], False
    for chunk, compression_ratio in _iterate_chunks(path):
        if (
            compression_ratio > _SUSPICIOUS_COMPRESSION_RATIO
            and len(chunk) == _CHUNK_BYTES
            and not is_size_checked
        ):
            deque(_iterate_chunks(path), maxlen=0)  # Checks the size without keeping the content.
            is_size_checked = True
        chunks.append(chunk)
    return b"".join(chunks)


def _iterate_chunks(path: Path) -> Iterator[tuple[bytes, float]]:
    """Yield each decompressed chunk with the compression ratio so far, up to the limit on the size."""
    byte_count, is_compressed = 0, path.suffix.lower() == ".gz"
    try:
        with path.open("rb") as file, gzip.open(file) if is_compressed else file as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                byte_count += len(chunk)
                limits.check_byte_count(str(path), byte_count)
                yield chunk, byte_count / file.tell() if is_compressed and file.seekable() else 1
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: corrupt gzip file: {error}") from error


def _decode_bytes(path: Path, content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except LookupError as error:
        raise InputError(f"--encoding {encoding!r} is not a known encoding") from error
    except UnicodeDecodeError as error:
        line_number = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line_number}: not {encoding} text: {error.reason}") from error
