"""A problem's Markdown as HTML. Whatever the text holds, it can never become script."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup
from math_core import LatexError, LatexToMathML
from mdit_py_plugins.dollarmath import dollarmath_plugin

_MATHML_TAGS = {
    *("math", "merror", "mfrac", "mi", "mmultiscripts", "mn", "mo", "mover", "mpadded", "mphantom"),
    *("mprescripts", "mroot", "mrow", "ms", "mspace", "msqrt", "mstyle", "msub", "msubsup", "msup"),
    *("mtable", "mtd", "mtext", "mtr", "munder", "munderover"),
}
_MATHML_ATTRIBUTES = {
    *("accent", "accentunder", "columnspan", "depth", "display", "displaystyle", "fence", "form", "height"),
    *("largeop", "linethickness", "lspace", "mathvariant", "maxsize", "minsize", "movablelimits", "rowspan"),
    *("rspace", "scriptlevel", "separator", "stretchy", "symmetric", "voffset", "width"),
}

# A block that is too wide for its pane scrolls, so a keyboard must be able to reach it.
_SCROLLING_BLOCKS = {
    "<pre>": '<pre tabindex="0">',
    '<div class="math block">': '<div class="math" tabindex="0">',
    "<table>": '<div class="table" tabindex="0"><table>',
    "</table>": "</table></div>",
}

# A browser would break a line between a formula and the comma after it.
_FORMULA_AND_PUNCTUATION = re.compile(r'<span class="math inline">((?:(?!</span>).)*)</span>([,.;:)]+)')

_latex = LatexToMathML(continue_on_error=True)
_cleaner = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | _MATHML_TAGS,
    attributes=nh3.ALLOWED_ATTRIBUTES
    | dict.fromkeys(_MATHML_TAGS, _MATHML_ATTRIBUTES)
    | {"*": {"data-style", "tabindex"}},
    allowed_classes={
        "div": {"math", "table"},
        "p": {"math-core-error"},
        "span": {"unbroken"},
        "code": {"language-python", "language-cpp", "language-cuda"},
    },
)


def _mathml(latex: str, options: Mapping[str, Any]) -> str:
    return _latex.convert_with_local_state(latex, displaystyle=options["display_mode"])


_markdown = (
    MarkdownIt("commonmark", {"html": False})
    .enable("table")
    .use(dollarmath_plugin, renderer=_mathml, allow_labels=False, double_inline=True)
)


@lru_cache(maxsize=1024)
def markdown(text: str) -> Markup:
    # The content security policy forbids style attributes. Tables and equations use them to align their
    # cells, so the style sheet does that by reading data-style.
    html = _markdown.render(text).replace(' style="', ' data-style="')
    for plain, scrolling in _SCROLLING_BLOCKS.items():
        html = html.replace(plain, scrolling)
    html = _FORMULA_AND_PUNCTUATION.sub(r'<span class="unbroken">\1\2</span>', html)
    return Markup(_cleaner.clean(html))


def broken_formulas(text: str) -> Iterator[tuple[int, str]]:
    """The line and the fault of each formula that a page would show as an error."""
    strict = LatexToMathML()
    for block in _markdown.parse(text):
        for token in (block, *(block.children or ())):
            if token.type.startswith("math"):
                try:
                    strict.convert_with_local_state(token.content, displaystyle=token.type != "math_inline")
                except LatexError as error:
                    lines_before = block.content[: max(0, block.content.find(token.content))].count("\n")
                    first_line = block.map[0] + 1 if block.map else 1
                    yield first_line + lines_before, f"cannot render {token.content.strip()!r}: {error}"
