"""The same kernels, but each warp waits for a random time when it starts and after each barrier.

No right kernel's result depends on when its warps run. One that lacks a barrier is right on a card only
because they keep nearly in step.
"""

import re

from grader.recording.schema import Recording

_PLACES = re.compile(
    rb"""
    ^[ \t]* (?:\.\w+[ \t]+)? \.entry \s [^{};]* \{
    | ^[ \t]* (?:@\S+[ \t]+)?
      (?: bar(?:rier)?(?:\.cta)?\.(?:sync|red) | barrier\.cluster\.wait | mbarrier\.(?:try|test)_wait )
      [^;\n]* ;
    """,
    re.MULTILINE | re.VERBOSE,
)

# Up to 2^14 cycles, by a hash of the clock and the warp: the time of a dozen loads from memory.
# It spins, since `nanosleep` may wake a warp at once, and on an H100 leaves them nearly in step.
_STALL = b"""
{
.reg .b32 %stall_start, %stall_length, %stall_so_far;
.reg .pred %stall_goes_on;
mov.u32 %stall_start, %clock;
mov.u32 %stall_length, %warpid;
mad.lo.u32 %stall_length, %stall_length, 40503, %stall_start;
mul.lo.u32 %stall_length, %stall_length, 2654435761;
shr.u32 %stall_length, %stall_length, 18;
$stall:
mov.u32 %stall_so_far, %clock;
sub.u32 %stall_so_far, %stall_so_far, %stall_start;
setp.lt.u32 %stall_goes_on, %stall_so_far, %stall_length;
@%stall_goes_on bra $stall;
}
"""


def with_stalls(recording: Recording) -> Recording:
    code = tuple(
        each.model_copy(update={"ptx": _PLACES.sub(lambda place: place[0] + _STALL, each.ptx)})
        for each in recording.code
    )
    return recording.model_copy(update={"code": code})
