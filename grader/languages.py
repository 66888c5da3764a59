"""The languages in which a solution can be written."""

from enum import StrEnum
from pathlib import PurePath


class Language(StrEnum):
    TRITON = "triton"
    CUDA = "cuda"

    @property
    def label(self) -> str:
        return _LABELS[self]

    @property
    def suffix(self) -> str:
        """Of a source file, such as a problem's starter."""
        return _SUFFIXES[self]


_LABELS = {Language.TRITON: "Triton", Language.CUDA: "CUDA C++"}
_SUFFIXES = {Language.TRITON: ".py", Language.CUDA: ".cu"}


def language_of(file: PurePath) -> Language | None:
    """By the file's suffix."""
    return next((language for language in Language if language.suffix == file.suffix.lower()), None)
