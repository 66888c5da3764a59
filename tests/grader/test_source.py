import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.source import MAX_SOURCE_BYTES, SourceError, SourceTooLargeError, clean_source, decode_text

SOURCE = '# Größe, in µs\ndef solve(x, out):\n    print("“café”")\n'


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"], ids=["Unix", "Windows", "old Mac"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (b"", "cp1252"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
        (codecs.BOM_UTF32_BE, "utf-32-be"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(mark, encoding, line_end):
    assert decode_text(mark + SOURCE.replace("\n", line_end).encode(encoding)) == SOURCE


def test_a_coding_line_is_obeyed():
    text = "# -*- coding: cp1251 -*-\n# Ядро\n"

    assert decode_text(text.encode("cp1251")) == text


@pytest.mark.parametrize("comment", ["# Run-length encoding: blocks", "# encoding: hex", "# coding: ascii"])
def test_utf_8_survives_a_comment_that_only_looks_like_its_coding_line(comment):
    text = f"{comment}\n{SOURCE}"

    assert decode_text(text.encode()) == text


def test_one_bad_byte_after_a_byte_order_mark_spoils_only_itself():
    assert decode_text(codecs.BOM_UTF8 + SOURCE.encode() + b"# \xe9\n") == SOURCE + "# \ufffd\n"


def test_pasted_text_loses_what_editors_add():
    assert clean_source("\ufeff" + SOURCE.replace("\n", "\r\n") + "\x1a") == SOURCE


def test_no_break_spaces_become_spaces_in_code_but_stay_in_strings_and_comments():
    template = (
        "def_solve():__# it's~here\n"
        "____a_=_'#~\\'~',_\"'~\"\n"
        '____b_=_"""~"~\n~""",_\'\'\n'
        "____return_a,_b\n"
    ).replace("~", "\u00a0")

    assert clean_source(template.replace("_", "\u00a0")) == template.replace("_", " ")


@pytest.mark.parametrize("unit", ["'", "\\'", '"""\\', "\\", "#"])
def test_the_largest_source_passes_unchanged_even_if_no_string_is_closed(unit):
    text = unit * (MAX_SOURCE_BYTES // len(unit))

    assert clean_source(text) == text


def test_the_limit_counts_bytes():
    with pytest.raises(SourceTooLargeError, match="256 KB"):
        clean_source("é" * (MAX_SOURCE_BYTES // 2 + 1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("\ufeff \r\n", "empty"),
        ("x = 1\0", "NUL"),
        (decode_text(SOURCE.encode("utf-16-le")), "NUL"),
        ("x = '\ud800'", "not valid Unicode"),
    ],
    ids=["nothing", "blank", "NUL", "UTF-16 with no mark", "surrogate"],
)
def test_what_cannot_be_a_source_is_refused(text, message):
    with pytest.raises(SourceError, match=message):
        clean_source(text)


@settings(derandomize=True, database=None, deadline=None)
@given(st.sampled_from([b"", b"# coding: ", codecs.BOM_UTF8, codecs.BOM_UTF16_LE]), st.binary(max_size=40))
def test_any_bytes_decode_to_text_with_unix_line_ends(start, rest):
    assert "\r" not in decode_text(start + rest)
