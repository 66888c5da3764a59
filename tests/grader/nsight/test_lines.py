import re

from grader.nsight.lines import on_own_lines

PTX = """\
.visible .entry kernel() {
	.loc	2 7 1
	.loc	1 12 4
	.loc	2 170 27 // standard.py:170:27 @[ standard.py:191:40 @[ solution.py:82:29 ] ]
	.loc	2 40 3, function_name $L__info_string0, inlined_at 1 30 5
	.loc	1 31 1
	.loc	2 90 3, function_name $L__info_string1, inlined_at 2 40 3
	.loc	1 0 0
	ret;
}
	.file	1 "/scratch/solution.py"
	.file	2 "/home/operator/triton/language/standard.py", 1700000000, 123
	.section	.debug_str
	{
$L__info_string0:
.b8 95,90,0
	}
"""


def test_library_code_counts_as_the_line_that_called_it():
    ptx = on_own_lines(PTX, "solution.py")

    assert re.findall(r"\.loc\t1 (\d+) 0\n", ptx) == ["1", "12", "82", "30", "31", "30", "30"]
    assert re.findall(r"\.(?:file|section).*", ptx) == ['.file\t1 "solution.py"']
    assert "\tret;\n}" in ptx
