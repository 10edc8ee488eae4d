"""The wire protocol between the Java shim and a worker. ``Channel.java`` implements the Java side.

A worker first writes the line ``HANDSHAKE``. It then sends one reply per request. A message consists of its
kind and its part count (uint32), the size of each part in bytes (uint64), and the parts. Numbers are
little-endian, and a matrix is row-major float64.

========  =======================================  ===============================================
Request   Request parts                            Parts of OK, after the compile time (int64, ns)
========  =======================================  ===============================================
WARM_UP   model kind
VALIDATE  model kind, parameters
FIT       model kind, parameters, header, inputs,  cache key, model, description, output names
          labels, weights
LOAD      cache key, model
PREDICT   cache key, inputs                        output matrix
========  =======================================  ===============================================

The parameters and the header are JSON. Inputs are a matrix for a table, and a JSON list of paths for images.
The header has the classes, a table's attributes, and each row's group, with null for none. Empty weights mean
that every weight is 1. Output names are separated by NUL.

The reply to PREDICT may be CACHE_MISS, after which Java sends LOAD and retries. The reply to any request may
be ERROR, whose parts are a message and a traceback.
"""

import struct
from collections.abc import Sequence
from enum import IntEnum
from io import BufferedIOBase
from typing import NamedTuple

import numpy as np

from weka_ca import __version__
from weka_ca.schema import Array

HANDSHAKE = f"\nweka-ca worker {__version__}\n".encode()
MAX_PARTS = 8
_PREFIX = struct.Struct("<II")


class MessageKind(IntEnum):
    OK = 0
    ERROR = 1
    CACHE_MISS = 2
    WARM_UP = 3
    VALIDATE = 4
    FIT = 5
    LOAD = 6
    PREDICT = 7


class Message(NamedTuple):
    kind: int
    parts: list[Array]
    """Writable, aligned uint8 arrays, which kernels can use without a copy."""


class ProtocolError(Exception):
    """The stream is truncated or malformed, so no further message can be read from it."""


def read_message(stream: BufferedIOBase) -> Message | None:
    """Return the next message, or None if the stream ends at a message boundary."""
    prefix = stream.read(_PREFIX.size)
    if not prefix:
        return None
    try:
        kind, part_count = _PREFIX.unpack(prefix)
        if part_count > MAX_PARTS:
            raise ProtocolError(f"the message has {part_count} parts, but the maximum is {MAX_PARTS}")
        part_sizes = struct.unpack(f"<{part_count}Q", stream.read(8 * part_count))
        parts = [np.empty(size, dtype=np.uint8) for size in part_sizes]
    except struct.error as error:
        raise ProtocolError("the message is truncated") from error
    except (MemoryError, ValueError) as error:
        raise ProtocolError("the message does not fit in memory") from error
    for part in parts:
        if stream.readinto(part.data) != part.size:
            raise ProtocolError("the message is truncated")
    return Message(kind, parts)


def write_message(stream: BufferedIOBase, kind: int, parts: Sequence[bytes | memoryview]) -> None:
    part_sizes = [memoryview(part).nbytes for part in parts]
    stream.write(struct.pack(f"<II{len(parts)}Q", kind, len(parts), *part_sizes))
    for part in parts:
        stream.write(part)
    stream.flush()
