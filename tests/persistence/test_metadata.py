import numpy as np
import pytest

from weka_ca.errors import InputError
from weka_ca.persistence.container import Container, pack_container, unpack_container
from weka_ca.persistence.metadata import TrainingMetadata, add_training_metadata, decode_training_metadata


def test_added_metadata_is_decoded_and_leaves_the_model_unchanged():
    metadata = TrainingMetadata("trees", "SCA", "cfs", "ab12", "species", ["height"], {"missing": ["-9"]})
    content = pack_container({"kind": "SCA", "extra": {}}, {"weights": np.arange(3.0)})
    container = unpack_container(add_training_metadata(content, metadata))
    assert decode_training_metadata(container) == metadata
    assert container.description["kind"] == "SCA"
    assert container.arrays["weights"].tolist() == [0, 1, 2]


@pytest.mark.parametrize("extra", [{}, {"target": "a user's own key"}])
def test_extra_from_save_model_is_not_training_metadata(extra):
    assert decode_training_metadata(Container({"extra": extra}, {})) is None


@pytest.mark.parametrize("description", [{}, {"extra": None}, {"extra": "text"}])
def test_decode_rejects_extra_that_is_not_an_object(description):
    with pytest.raises(InputError, match="corrupt"):
        decode_training_metadata(Container(description, {}))
