"""Files for a browser to save."""

import io
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from fastapi import Response
from fastapi.responses import StreamingResponse

# For the API's description.
CSV: dict[str, Any] = {"text/csv": {"schema": {"type": "string", "format": "binary"}}}
ZIP: dict[str, Any] = {"application/zip": CSV["text/csv"]}


def csv_file(content: bytes, *name_parts: str) -> Response:
    return Response(content, headers=_saved_as(name_parts, "csv"), media_type="text/csv")


def zip_file(files: Iterable[tuple[str, bytes]], *name_parts: str) -> Response:
    """Each of the files is sent before the next is asked for."""
    return StreamingResponse(
        _zipped(files), headers=_saved_as(name_parts, "zip"), media_type="application/zip"
    )


class _Pipe(io.BytesIO):
    """A `ZipFile` never goes back in a file that cannot tell its place."""

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def take(self) -> bytes:
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written


def _zipped(files: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files:
            archive.writestr(name, content)
            yield pipe.take()
    yield pipe.take()


def _saved_as(name_parts: Iterable[str], suffix: str) -> dict[str, str]:
    """Users wrote the parts, so only their plain letters and digits reach the header."""
    plain = unicodedata.normalize("NFKD", " ".join(name_parts)).encode("ascii", "ignore").decode()
    name = "-".join(re.findall("[0-9a-z]+", plain.lower()))
    return {"Content-Disposition": f'attachment; filename="{name}.{suffix}"'}
