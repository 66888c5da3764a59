"""Files for a browser to save."""

import re
import unicodedata

from fastapi import Response


def csv_file(content: bytes, *name_parts: str) -> Response:
    """Users wrote the parts, so only their plain letters and digits reach the header."""
    plain = unicodedata.normalize("NFKD", " ".join(name_parts)).encode("ascii", "ignore").decode()
    name = "-".join(re.findall("[0-9a-z]+", plain.lower()))
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(content, headers=headers, media_type="text/csv")
