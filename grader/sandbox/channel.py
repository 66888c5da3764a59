"""Length-prefixed JSON over a Unix socket.

Trust boundary: the judge reads a sandbox through `decode_frame` alone. A frame is data of bounded size that
must fit a schema. Nothing in it is executed, and file descriptors sent with it are discarded.
"""

import socket
import struct
from collections.abc import Sequence
from typing import TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

MAX_FRAME_BYTES = 32 << 20

# Parsing costs memory for each value, and hundreds of bytes for each bad one, so their number is capped too.
MAX_FRAME_VALUES = 750_000

_HEADER = struct.Struct("<I")
_MAX_DESCRIPTORS = 4

Message = TypeVar("Message")


class ProtocolError(Exception):
    """The other side sent something that is not a message."""


def encode_frame(message: BaseModel) -> bytes:
    body = message.model_dump_json().encode()
    return _HEADER.pack(len(body)) + body


def decode_frame(buffer: bytearray, schema: TypeAdapter[Message]) -> Message | None:
    """Take one message off the front of `buffer`. Return None while it is incomplete."""
    if len(buffer) < _HEADER.size:
        return None

    (size,) = _HEADER.unpack_from(buffer)
    if size > MAX_FRAME_BYTES:
        raise ProtocolError(f"a message of {size} bytes, where the limit is {MAX_FRAME_BYTES}")

    end = _HEADER.size + size
    if len(buffer) < end:
        return None

    body = bytes(buffer[_HEADER.size : end])
    del buffer[:end]
    if sum(map(body.count, b",[{")) > MAX_FRAME_VALUES:
        raise ProtocolError(f"a message of more than {MAX_FRAME_VALUES} values")

    try:
        return schema.validate_json(body, strict=True)
    except ValidationError:
        raise ProtocolError("a message that does not fit the protocol") from None


class Channel:
    """The blocking end, for a process that trusts the other side."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.descriptors: list[int] = []
        self._buffer = bytearray()

    def send(self, message: BaseModel, descriptors: Sequence[int] = ()) -> None:
        frame = encode_frame(message)
        sent = socket.send_fds(self.connection, [frame], descriptors) if descriptors else 0
        self.connection.sendall(frame[sent:])

    def receive(self, schema: TypeAdapter[Message]) -> Message:
        """Raise EOFError once the other side has gone. Descriptors received are put in `descriptors`."""
        while (message := decode_frame(self._buffer, schema)) is None:
            try:
                data, descriptors, _, _ = socket.recv_fds(self.connection, 1 << 20, _MAX_DESCRIPTORS)
            except ConnectionResetError:
                raise EOFError from None

            if not data:
                raise EOFError
            self._buffer += data
            self.descriptors += descriptors
        return message
