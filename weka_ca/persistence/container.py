"""The bytes of a model file: a fixed header, then named arrays and a JSON description in safetensors."""

import hashlib
import json
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from weka_ca.errors import InputError
from weka_ca.persistence.migrations import migrate_description
from weka_ca.schema import Array

MAGIC = b"WEKA-CA\n"
FORMAT_VERSION = 2
# Magic, format version, body size, SHA-256 of the body. All format versions share this header.
HEADER = struct.Struct("<8sIQ32s")
_DESCRIPTION_KEY = "description.json"


class Container(NamedTuple):
    """The content of a model file of any kind."""

    description: dict[str, Any]
    """JSON data. Its ``kind`` selects the codec."""
    arrays: dict[str, Array]


def pack_container(description: Mapping[str, Any], arrays: Mapping[str, Array]) -> bytes:
    """Return the bytes of a model file. They are a deterministic function of the arguments."""
    tensors = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    tensors[_DESCRIPTION_KEY] = np.frombuffer(json.dumps(description).encode(), dtype=np.uint8)
    body = safetensors.numpy.save(tensors)
    return HEADER.pack(MAGIC, FORMAT_VERSION, len(body), hashlib.sha256(body).digest()) + body


def unpack_container(content: bytes) -> Container:
    """Invert ``pack_container``, or raise InputError. The arrays are writable and C-contiguous.

    Every reader calls this function, so it is the place to migrate an older format version. Codecs handle
    only the current one.
    """
    _validate_header(content[: HEADER.size], len(content))
    body = bytes(memoryview(content)[HEADER.size :])
    _, version, _, checksum = HEADER.unpack_from(content)
    if hashlib.sha256(body).digest() != checksum:
        raise InputError("the model is corrupt: its checksum does not match")
    try:
        arrays = safetensors.numpy.load(body)
        description = dict(json.loads(arrays.pop(_DESCRIPTION_KEY).tobytes()))
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"the model is corrupt: its body cannot be parsed ({error})") from error
    # An empty array may be read-only, which is a separate type for which numba would recompile each kernel.
    arrays = {name: np.require(array, requirements=["C", "A", "W"]) for name, array in arrays.items()}
    return Container(migrate_description(description, version), arrays)


def read_container(path: Path) -> Container:
    """Read and unpack a model file."""
    with path.open("rb") as stream:  # Reject a large file of another type without reading all of it.
        _validate_header(stream.read(HEADER.size), path.stat().st_size)
    return unpack_container(path.read_bytes())


def is_model_file(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(MAGIC)) == MAGIC


def _validate_header(header: bytes, file_size: int) -> None:
    if not MAGIC.startswith(header[: len(MAGIC)]):
        raise InputError("this is not a weka-ca model (weka-ca train and save_model write them)")
    if file_size < HEADER.size:
        raise InputError(f"the model is truncated: it has only {file_size} bytes")
    _, version, body_size, _ = HEADER.unpack(header)
    if version > FORMAT_VERSION:
        raise InputError(
            f"the model has the newer format version {version}, and this weka-ca reads up to version "
            f"{FORMAT_VERSION}: upgrade weka-ca"
        )
    if version < 1:
        raise InputError("the model is corrupt: there is no format version 0")
    expected_size = HEADER.size + body_size
    if file_size < expected_size:
        raise InputError(f"the model is truncated: it has {file_size:,} of {expected_size:,} bytes")
    if file_size > expected_size:
        raise InputError(f"the model is corrupt: it has {file_size:,} bytes, expected {expected_size:,}")
