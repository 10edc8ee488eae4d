"""The Python and Java implementations of the wire protocol, tested against each other."""

import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jpype import JByte, JException

from tests.bridge.reflection import invoke_method
from weka_ca.bridge.jvm import load_java_class
from weka_ca.bridge.protocol import MAX_PARTS, MessageKind, ProtocolError, read_message, write_message

CHANNEL, MESSAGE_PART = "wekaca.Channel", "wekaca.MessagePart"
KINDS = st.sampled_from(MessageKind)
# Some parts exceed Java's buffer, and their boundaries are not aligned with it.
PART_LISTS = st.lists(
    st.builds(lambda chunk, count: chunk * count, st.binary(max_size=40), st.sampled_from([1, 1, 4999])),
    max_size=MAX_PARTS,
)


def encode_message(kind, parts):
    stream = io.BytesIO()
    write_message(stream, kind, parts)
    return stream.getvalue()


def create_java_channel(input_bytes):
    """Return a channel that reads ``input_bytes``, and the stream that it writes to."""
    (constructor,) = load_java_class(CHANNEL).class_.getDeclaredConstructors()
    constructor.setAccessible(True)
    input_stream = load_java_class("java.io.ByteArrayInputStream")(input_bytes)
    output_stream = load_java_class("java.io.ByteArrayOutputStream")()
    return constructor.newInstance(input_stream, output_stream), output_stream


def read_java_message(channel, part_count):
    kind = invoke_method(CHANNEL, channel, "readMessageHeader")
    return kind, [invoke_method(CHANNEL, channel, "readBytes") for _ in range(part_count)]


@given(st.lists(st.tuples(KINDS, PART_LISTS), max_size=3))
def test_messages_round_trip_through_java(messages):
    channel, output_stream = create_java_channel(b"".join(encode_message(*message) for message in messages))
    for kind, parts in messages:
        java_kind, contents = read_java_message(channel, len(parts))
        assert java_kind.name() == kind.name
        java_parts = [invoke_method(MESSAGE_PART, None, "wrapBytes", JByte[:](part)) for part in contents]
        invoke_method(
            CHANNEL, channel, "writeMessage", java_kind, load_java_class(MESSAGE_PART)[:](java_parts)
        )
    stream = io.BytesIO(bytes(output_stream.toByteArray()))
    for kind, parts in messages:
        message = read_message(stream)
        assert (message.kind, [part.tobytes() for part in message.parts]) == (kind, parts)
    assert read_message(stream) is None


@given(KINDS, PART_LISTS, st.data())
def test_both_sides_reject_truncated_message(kind, parts, data):
    encoded = encode_message(kind, parts)
    truncated = encoded[: data.draw(st.integers(1, len(encoded) - 1))]
    with pytest.raises(ProtocolError, match="truncated"):
        read_message(io.BytesIO(truncated))
    with pytest.raises(JException, match="truncated"):
        read_java_message(create_java_channel(truncated)[0], len(parts))


@given(st.text(st.characters(min_codepoint=32, max_codepoint=126), min_size=8))
def test_both_sides_reject_plain_text(text):
    with pytest.raises(ProtocolError):
        read_message(io.BytesIO(text.encode()))
    with pytest.raises(JException, match="malformed"):
        read_java_message(create_java_channel(text.encode())[0], 0)


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0"))))
def test_java_json_round_trips_any_string(strings):
    java_list = load_java_class("java.util.ArrayList")(strings)
    assert json.loads(str(invoke_method("wekaca.Json", None, "formatValue", java_list))) == strings
