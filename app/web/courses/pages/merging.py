"""An assignment's form that another edit has overtaken: both edits together, and what the other did."""

from collections.abc import Mapping

from app.web.courses.pages.forms import LABELS, Fields

Key = tuple[str, str]
"""A field's name, and the problem that it is about, if any."""

_TICKS = ("problem", "unlisted")
_BOOKKEEPING = ("revision", "original", "csrf_token")


def merge(
    original: Fields, ours: Fields, theirs: Fields, titles: Mapping[str, str]
) -> tuple[Fields, list[str]]:
    """What was typed into `ours` stays, and all else follows `theirs`. Both began as `original`."""
    before, merged, present = _entries(original), _entries(ours), _entries(theirs)
    news = []

    for key in present | before:
        value, own = present.get(key), merged.get(key)
        if value == before.get(key):
            continue

        is_disputed = own not in (before.get(key), value)
        if not is_disputed:
            merged[key] = value
        if change := _describe(key, value, titles):
            news.append(change + (" The form has yours." if is_disputed else ""))

    fields = [(_name(key), value) for key, value in merged.items() if value is not None]
    return Fields([*fields, *((name, theirs[name]) for name in _BOOKKEEPING if name in theirs)]), news


def _entries(form: Fields) -> dict[Key, str | None]:
    """A browser also sends the points of problems that are not chosen, which mean nothing."""
    entries: dict[Key, str | None] = {}
    for name, value in form.multi_items():
        kind, _, slug = name.partition("-")
        if name in _TICKS:
            entries[name, value] = value
        elif name not in _BOOKKEEPING and (not slug or slug in form.getlist("problem")):
            entries[kind, slug] = value
    return entries


def _name(key: Key) -> str:
    kind, slug = key
    return f"points-{slug}" if kind == "points" else kind


def _describe(key: Key, value: str | None, titles: Mapping[str, str]) -> str | None:
    kind, slug = key
    title = titles.get(slug, slug)
    match kind, value:
        case "problem", _:
            return f"{title} is {'now' if value else 'no longer'} in it."
        case "unlisted", _:
            return f"{title} is {'now' if value else 'no longer'} unlisted."
        case "interpreter_counts", _:
            return f"A verdict from the virtual GPU {'now' if value else 'no longer'} earns credit."
        case "points", str():
            return f"{title} now has {value} points."
        case _, "":
            return f"{LABELS[kind,]} is removed."
        case "opens_at" | "due_at" | "closes_at", str():
            return f"{LABELS[kind,]} is now {value.replace('T', ' ')}."
        case _, str():
            return f"{LABELS[kind,]} is now {value}."
    return None
