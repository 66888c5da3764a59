"""`tl.float8e4b15` for `tl.float8e4nv`, wherever Triton stumbles over it."""

import pytest

from grader.toolchains.triton.fp8_types import doubtful_types

ADVICE = "For torch's float8_e4m3fn, use `tl.float8e4nv`."
STORE = "tl.store(out + i, helper(total), mask)"

REFUSED = {
    "stored": "tl.store(out.to(tl.pointer_type(tl.float8e4nv)) + i, total.to(tl.float8e4b15), mask)",
    "converted": "total.to(tl.float8e4nv).to(tl.float8e4b15)",
}


@pytest.mark.parametrize("line", REFUSED.values(), ids=REFUSED)
def test_a_compile_error_names_the_line_and_the_type_that_is_meant(grade, line):
    result = grade({STORE: line})

    assert (result.verdict, result.failure.line) == ("compile_error", 14)
    assert ADVICE in result.summary


def test_where_it_compiles_there_is_a_warning(grade):
    result = grade({"helper(total)": "total.to(tl.float8e4b15).to(tl.float32)"})

    assert result.verdict == "wrong_answer"
    assert result.cases[0].printed.startswith("Warning: line 14: `tl.float8e4b15` has an exponent bias of 15")


def test_a_comment_is_no_use_of_a_type():
    assert doubtful_types("x = tl.float8e4nv  # not tl.float8e4b15\ny = tl.float8e5b16") == {
        2: "`tl.float8e5b16` is for AMD's GPUs. For torch's float8_e5m2, use `tl.float8e5`."
    }
