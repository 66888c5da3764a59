"""Whatever a sandbox sends, the judge's reader returns a valid message, waits for more, or refuses."""

import contextlib
import json
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.messages import (
    REPLIES,
    Called,
    Compile,
    Failed,
    Lap,
    Needed,
    Prepared,
    Ready,
    Replayed,
    Reply,
    Resources,
    as_text,
)
from grader.recording.audit import ForgedRecordingError, audit
from grader.recording.schema import (
    MAX_STEPS,
    Recording,
)
from grader.sandbox.channel import MAX_FRAME_BYTES, ProtocolError, decode_frame, encode_frame
from tests.grader.recording.test_audit import LAUNCH, RECORDING, SIZES

seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)

MESSAGES = [
    Ready(),
    Called(recording=RECORDING),
    Prepared(kernels=(Resources(registers=32, spilled_bytes=0),), static_bytes=0),
    Replayed(lap=Lap(whole_us=1.5, steps_us=(1.5,))),
    Needed(key="key", kernel=Compile(ir="module {}", options="{}", capability=90)),
    Failed(reason="runtime", message="ValueError: é", line=2),
]

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.integers(0, 70) | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)


def framed(body):
    return bytearray(struct.pack("<I", len(body)) + body)


def read_as_the_judge_does(buffer):
    with contextlib.suppress(ProtocolError, ForgedRecordingError):
        message = decode_frame(buffer, REPLIES)
        assert message is None or isinstance(message, Reply)
        if isinstance(message, Called):
            audit(message.recording, SIZES)


def places(value):
    """Every container in a JSON value, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@seeded
@given(st.binary(max_size=200), st.booleans())
def test_any_bytes(data, with_header):
    read_as_the_judge_does(framed(data) if with_header else bytearray(data))


@seeded
@given(st.sampled_from(MESSAGES) | st.just(MESSAGES[1]), json_values, st.data())
def test_a_message_with_one_value_replaced(message, replacement, data):
    body = json.loads(message.model_dump_json())
    container, key = data.draw(st.sampled_from(list(places(body))))
    container[key] = replacement

    read_as_the_judge_does(framed(json.dumps(body).encode()))


@seeded
@given(st.lists(st.sampled_from(MESSAGES), max_size=4), st.integers(1, 200))
def test_messages_survive_any_chunking(messages, chunk):
    stream, buffer, received = b"".join(map(encode_frame, messages)), bytearray(), []
    for start in range(0, len(stream), chunk):
        buffer += stream[start : start + chunk]
        while (message := decode_frame(buffer, REPLIES)) is not None:
            received.append(message)

    assert received == messages


@seeded
@given(st.text(st.characters(exclude_categories=())))
def test_any_text_can_be_reported(text):
    message = Failed(reason="runtime", message=as_text(text * 500))

    assert decode_frame(bytearray(encode_frame(message)), REPLIES) == message


@pytest.mark.parametrize(
    "buffer",
    [
        bytearray(struct.pack("<I", MAX_FRAME_BYTES + 1)),
        framed(b"[" * 100_000),
        framed(b'{"kind": "replayed", "lap": {"whole_us": NaN, "steps_us": []}}'),
        framed(b'{"kind": "replayed", "lap": {"whole_us": 1, "steps_us": [-1]}}'),
        framed(b'{"kind": "ready", "verdict": "accepted"}'),
        framed(b'{"kind": "failed", "reason": "runtime", "message": "\\ud800"}'),
        framed(b'{"kind": "failed", "reason": "runtime", "message": "\\u0000"}'),
    ],
    ids=["oversized", "nested", "nan", "negative", "extra key", "surrogate", "nul"],
)
def test_is_refused(buffer):
    with pytest.raises(ProtocolError):
        decode_frame(buffer, REPLIES)


def test_a_flood_of_values_is_refused_before_it_is_parsed():
    with pytest.raises(ProtocolError, match="values"):
        decode_frame(
            framed(b'{"kind": "called", "recording": {"tunings": [' + b"0," * 10**6 + b"0]}}"), REPLIES
        )


def test_the_longest_honest_recording_fits():
    configuration = LAUNCH.configuration.model_copy(update={"parameters": (bytes(8),) * 30})
    launch = LAUNCH.model_copy(update={"configuration": configuration, "pointers": LAUNCH.pointers * 12})
    message = Called(recording=Recording(steps=(launch,) * MAX_STEPS))

    assert decode_frame(bytearray(encode_frame(message)), REPLIES) == message
