import pytest

from weka_ca.errors import InputError
from weka_ca.estimators.encoding.formats import ColumnFormat, ColumnKind
from weka_ca.persistence.container import Container, pack_container, unpack_container
from weka_ca.persistence.format import deserialize_model
from weka_ca.persistence.weka_codec import WekaModel, decode_weka_model, encode_weka_model, is_weka_model
from weka_ca.schema import Attribute

MODEL = WekaModel(
    b"\xac\xed\x00opaque",
    (Attribute("height"), Attribute("soil", ("clay",))),
    Attribute("y", ("a", "b")),
    (ColumnFormat(ColumnKind.NUMBER, ",", unit="m", missing=("-9",)), ColumnFormat()),
)


@pytest.mark.parametrize(
    "model", [MODEL, MODEL._replace(attributes=(), formats=())], ids=["attributes", "no attributes"]
)
def test_round_trip_preserves_bytes_and_columns(model):
    container = unpack_container(pack_container(*encode_weka_model(model)))
    assert is_weka_model(container)
    assert decode_weka_model(container) == model


@pytest.mark.parametrize("columns", [None, [], [["y"]], [[1, None]], [["y", "ab"]]])
def test_decode_rejects_invalid_columns(columns):
    description, arrays = encode_weka_model(MODEL)
    with pytest.raises(InputError, match="corrupt"):
        decode_weka_model(Container(description | {"columns": columns}, arrays))


def test_deserialize_model_reports_that_java_is_required():
    with pytest.raises(InputError, match="needs Java"):
        deserialize_model(pack_container(*encode_weka_model(MODEL)))
