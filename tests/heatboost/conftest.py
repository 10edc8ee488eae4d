import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def rng_state():
    return np.ones(1, np.uint64)


@pytest.fixture(scope="module", params=["default", "best"])
def preset(request):
    return request.param
