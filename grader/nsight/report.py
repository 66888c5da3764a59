"""Take what describes the host out of an .ncu-rep file.

The file is a magic number and then Protocol Buffers messages, each after its length. Their definitions are in
Nsight Compute's extras/FileFormat. Of the session and the process, only the fields named here are kept.
"""

import io
import re
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

_MAGIC = b"NVR\0"
_VARINT, _FIXED_64, _SIZED, _FIXED_32 = 0, 1, 2, 5

# BlockHeader
_SOURCES, _RESULTS, _SESSION, _STRINGS, _PAYLOAD_SIZE, _PROCESS = range(1, 7)
# ReportSessionDetails: ProcessID, CreationTime, DeviceAttributes, VersionInfo and ProfilerSettings.
_KEPT_OF_SESSION, _DEVICES = {1, 2, 6, 8, 10}, 6
# ProcessInfo, DeviceAttributes, SourceData and ProfileResult
_PROCESS_ID, _ATTRIBUTES, _SOURCE_FILES, _METRICS = 1, 3, 8, 13

# Attributes and metrics that tell one card of a model from another, or say how it is plugged in.
_IDENTIFYING = re.compile(rb"(^|_)(pci|uuid|luid|serial|numa|board)(_|$)")


class _Field(NamedTuple):
    number: int
    kind: int
    value: bytes
    """Without its length, if it has one."""


def without_host_details(report: bytes, source_name: str) -> bytes:
    """Raises ValueError for a file in another format."""
    file = io.BytesIO(report)
    if file.read(len(_MAGIC)) != _MAGIC:
        raise ValueError("This is not a report of Nsight Compute.")

    parts = [_MAGIC, _framed(_read_frame(file))]
    blocks = []
    while file.tell() < len(report):
        header = _parse(_read_frame(file))
        blocks.append((header, io.BytesIO(_read(file, _number(header, _PAYLOAD_SIZE)))))

    names = [
        name.value
        for header, _ in blocks
        for each in header
        if each.number == _STRINGS
        for name in _parse(each.value)
    ]
    identifying = {number for number, name in enumerate(names) if _IDENTIFYING.search(name)}

    for header, payload in blocks:
        sources = [_source(_read_frame(payload), source_name) for _ in range(_number(header, _SOURCES))]
        results = [_result(_read_frame(payload), identifying) for _ in range(_number(header, _RESULTS))]
        if payload.read():
            raise ValueError("The report holds more than sources and kernels.")

        kept = b"".join(map(_framed, (*sources, *results)))
        parts += [_framed(_join(_header(header, len(kept)))), kept]
    return b"".join(parts)


def _header(fields: Iterable[_Field], payload_size: int) -> Iterator[_Field]:
    for field in fields:
        if field.number == _SESSION:
            session = [each for each in _parse(field.value) if each.number in _KEPT_OF_SESSION]
            yield field._replace(
                value=_join(_device(each) if each.number == _DEVICES else each for each in session)
            )
        elif field.number == _PROCESS:
            yield field._replace(
                value=_join(each for each in _parse(field.value) if each.number == _PROCESS_ID)
            )
        elif field.number == _PAYLOAD_SIZE:
            yield field._replace(value=_varint(payload_size))
        else:
            yield field


def _device(device: _Field) -> _Field:
    def is_kept(field: _Field) -> bool:
        return field.number != _ATTRIBUTES or not _IDENTIFYING.search(_parse(field.value)[0].value)

    return device._replace(value=_join(filter(is_kept, _parse(device.value))))


def _source(message: bytes, source_name: str) -> bytes:
    """Inline PTX can name any file as its source, and Nsight Compute would embed it."""

    def own_only(files: _Field) -> _Field:
        own = [
            each for each in _parse(files.value) if _parse(each.value)[0].value.endswith(source_name.encode())
        ]
        return files._replace(value=_join(own))

    return _join(own_only(field) if field.number == _SOURCE_FILES else field for field in _parse(message))


def _result(message: bytes, identifying: Container[int]) -> bytes:
    def is_kept(field: _Field) -> bool:
        return field.number != _METRICS or _number(_parse(field.value), 1) not in identifying

    return _join(filter(is_kept, _parse(message)))


def _parse(message: bytes) -> list[_Field]:
    file, fields = io.BytesIO(message), []
    while file.tell() < len(message):
        number, kind = divmod(_read_varint(file), 8)
        if kind == _VARINT:
            value = _varint(_read_varint(file))
        elif kind in (_FIXED_32, _FIXED_64):
            value = _read(file, 4 if kind == _FIXED_32 else 8)
        elif kind == _SIZED:
            value = _read(file, _read_varint(file))
        else:
            raise ValueError("The report holds an unknown kind of field.")
        fields.append(_Field(number, kind, value))
    return fields


def _join(fields: Iterable[_Field]) -> bytes:
    return b"".join(
        _varint(8 * number + kind) + (_varint(len(value)) if kind == _SIZED else b"") + value
        for number, kind, value in fields
    )


def _number(fields: Iterable[_Field], number: int) -> int:
    return next((_read_varint(io.BytesIO(field.value)) for field in fields if field.number == number), 0)


def _read(file: io.BytesIO, size: int) -> bytes:
    if len(data := file.read(size)) < size:
        raise ValueError("The report ends too early.")
    return data


def _read_frame(file: io.BytesIO) -> bytes:
    return _read(file, int.from_bytes(_read(file, 4), "little"))


def _framed(message: bytes) -> bytes:
    return len(message).to_bytes(4, "little") + message


def _read_varint(file: io.BytesIO) -> int:
    value = shift = 0
    while (byte := _read(file, 1)[0]) & 0x80:
        value |= (byte & 0x7F) << shift
        shift += 7
    return value | byte << shift


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
