"""A worker's replies to invalid requests."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.core import event

from weka_ca.bridge.protocol import Message, MessageKind
from weka_ca.bridge.service import WorkerService

PART_CONTENTS = st.sampled_from([b"", b"{}", b"null", b"\xff" * 8]) | st.binary()


@pytest.fixture(scope="module")
def service():
    service = WorkerService()
    yield service
    event.unregister("numba:compiler_lock", service._compilation)


@given(st.integers(0, 9), st.lists(PART_CONTENTS, max_size=7))
def test_invalid_request_gets_one_line_error_or_cache_miss(service, request_kind, contents):
    request = Message(request_kind, [np.frombuffer(content, np.uint8) for content in contents])
    kind, parts = service.handle_request(request)
    assert kind == MessageKind.CACHE_MISS or (kind == MessageKind.ERROR and b"\n" not in parts[0])
