import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as st_numpy

from weka_ca.errors import InputError
from weka_ca.persistence.container import FORMAT_VERSION, HEADER, MAGIC, pack_container, unpack_container

CONTENT = pack_container({"kind": "example"}, {"weights": np.arange(6.0).reshape(2, 3)})
BODY = CONTENT[HEADER.size :]
ARRAYS = st_numpy.arrays(
    st.sampled_from(["?", "u1", "i2", "i4", "i8", "u8", "f4", "f8"]),
    st_numpy.array_shapes(min_dims=0, min_side=0, max_side=3),
)


def add_header(body, version=FORMAT_VERSION):
    return HEADER.pack(MAGIC, version, len(body), hashlib.sha256(body).digest()) + body


@given(
    st.dictionaries(st.text("abc._", min_size=1), ARRAYS, max_size=4), st.dictionaries(st.text(), st.text())
)
def test_round_trip_preserves_arrays_and_description(arrays, description):
    transposed = {name: array.T for name, array in arrays.items()}
    unpacked_description, unpacked_arrays = unpack_container(pack_container(description, transposed))
    assert unpacked_description == description
    assert unpacked_arrays.keys() == transposed.keys()
    for name, array in unpacked_arrays.items():
        np.testing.assert_array_equal(array, transposed[name], strict=True)
        assert array.flags.writeable and array.flags.c_contiguous


def test_unpack_reports_truncation_at_any_size():
    for size in range(len(CONTENT)):
        with pytest.raises(InputError, match="truncated"):
            unpack_container(CONTENT[:size])


def test_unpack_rejects_any_flipped_bit():
    for offset in range(len(CONTENT)):
        for bit in range(8):
            corrupted = bytearray(CONTENT)
            corrupted[offset] ^= 1 << bit
            with pytest.raises(InputError, match="checksum" if offset >= HEADER.size else None):
                unpack_container(bytes(corrupted))


def test_unpack_rejects_trailing_bytes():
    with pytest.raises(InputError, match="corrupt"):
        unpack_container(CONTENT + b"\n")


def test_newer_format_version_requests_an_upgrade():
    with pytest.raises(InputError, match=rf"newer format version {FORMAT_VERSION + 1}.*upgrade"):
        unpack_container(add_header(b"another layout", FORMAT_VERSION + 1))


@given(st.integers(0, len(BODY)), st.integers(0, 8), st.binary(max_size=8))
def test_any_body_with_valid_checksum_is_unpacked_or_rejected(start, replaced_count, patch):
    body = BODY[:start] + patch + BODY[start + replaced_count :]
    try:
        description, arrays = unpack_container(add_header(body))
    except InputError as error:
        assert "corrupt" in str(error)
    else:
        assert isinstance(description, dict) and len(arrays) == 1
