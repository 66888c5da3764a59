"""Names as they are searched and put in order. No database does this, since each would do it differently."""

import unicodedata

# Unicode does not take these apart.
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ŧ": "t"}
    | {"\N{LATIN SMALL LETTER DOTLESS I}": "i", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
)


def plain(text: str) -> str:
    """In lower case and without accents: Łukasz Müller is lukasz muller."""
    if text.isascii():
        return text.lower()

    letters = unicodedata.normalize("NFKD", text).casefold()
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).translate(
        _PLAIN_LETTERS
    )
