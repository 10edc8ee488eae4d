import pytest

from tests.harness import make_task, write_arff


@pytest.fixture
def arff_path(tmp_path):
    return write_arff(make_task(), tmp_path)
