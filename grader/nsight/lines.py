"""Point all of a module's line information at the learner's own lines.

Left as it is, a stall in `tl.sum` would be charged to a line of Triton, and the report would hold the paths
of the host's libraries. The instructions stay the same.
"""

import re

_FILE = re.compile(r'^[ \t]*\.file\s+(\d+)\s+"([^"\n]*)".*$', re.MULTILINE)
_LOCATION = re.compile(r"^[ \t]*\.loc\s+(\d+\s+\d+\s+\d+)(.*)$", re.MULTILINE)
_CALLER = re.compile(r"inlined_at\s+(\d+\s+\d+\s+\d+)")
_DEBUG_SECTION = re.compile(r"^[ \t]*\.section\s+\.debug_\w+\s*\{[^{}]*\}", re.MULTILINE)


def on_own_lines(ptx: str, source_name: str) -> str:
    own_files = {number for number, path in _FILE.findall(ptx) if path.rpartition("/")[2] == source_name}
    noted_caller = re.compile(rf"@\[ {re.escape(source_name)}:(\d+)")
    lines_of_places: dict[tuple[str, ...], str] = {}
    latest = "1"

    def own_line(place: tuple[str, ...]) -> str | None:
        return place[1] if place[0] in own_files and place[1] != "0" else None

    def relocate(location: re.Match[str]) -> str:
        nonlocal latest
        place, rest = tuple(location[1].split()), location[2]

        # nvcc names the caller in the directive, and Triton in a comment after it.
        line = own_line(place)
        if not line and (inlined := _CALLER.search(rest)):
            caller = tuple(inlined[1].split())
            line = own_line(caller) or lines_of_places.get(caller)
        if not line and (noted := noted_caller.search(rest)):
            line = noted[1]

        # What the compiler made up belongs to the line before.
        latest = lines_of_places[place] = line or latest
        return f"\t.loc\t1 {latest} 0"

    relocated = _LOCATION.sub(relocate, _DEBUG_SECTION.sub("", _FILE.sub("", ptx)))
    return f'{relocated}\n\t.file\t1 "{source_name}"\n'
