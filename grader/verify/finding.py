"""One thing that verification has to say."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    subject: str
    """A file in the problem's folder."""

    ok: bool
    detail: str
    line: int | None = None
    warning: bool = False
    """Not a fault, but worth the author's attention."""

    @property
    def place(self) -> str:
        return f"{self.subject}:{self.line}" if self.line else self.subject
