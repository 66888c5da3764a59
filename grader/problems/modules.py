"""reference.py and the helper modules beside it, read without running them."""

import sys
from collections.abc import Iterator
from dis import get_instructions, opmap
from pathlib import Path
from types import CodeType

from grader.source import SourceError, decode_text

REFERENCE_FILE = "reference.py"

# A file with one of these names does not hide the library.
_NO_HELPERS = {*sys.stdlib_module_names, "grader", "numpy", "torch", "triton", "reference"}


def read_helpers(folder: Path, reference: str, faults: list[str]) -> dict[str, str]:
    """The source of each module that reference.py imports from its folder, directly or not, by its name."""
    helpers: dict[str, str] = {}
    waiting = [(REFERENCE_FILE, reference)]
    for file, source in waiting:
        for name in sorted(_imports(file, source, faults) - _NO_HELPERS - set(helpers)):
            try:
                helpers[name] = decode_text((folder / f"{name}.py").read_bytes())
            except FileNotFoundError:
                continue
            except (OSError, SourceError) as error:
                faults.append(f"{name}.py: {error.strerror if isinstance(error, OSError) else error}")
            else:
                waiting.append((f"{name}.py", helpers[name]))
    return dict(sorted(helpers.items()))


def _imports(file: str, source: str, faults: list[str]) -> set[str]:
    try:
        return set(_imported_by(compile(source, file, "exec", dont_inherit=True)))
    except SyntaxError as error:
        faults.append(f"{file}:{error.lineno or 1}: {type(error).__name__}: {error.msg}")
    except (ValueError, RecursionError, MemoryError) as error:
        faults.append(f"{file}: Python cannot compile it: {str(error) or type(error).__name__}")
    return set()


def _imported_by(code: CodeType) -> Iterator[str]:
    # Few functions import anything, and to disassemble them all is half of the time that a folder takes.
    if opmap["IMPORT_NAME"] in code.co_code[::2]:
        yield from (each.argval for each in get_instructions(code) if each.opname == "IMPORT_NAME")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _imported_by(constant)
