"""The same kernels, but each warp waits for a random time when it starts and after each barrier.

No right kernel's result depends on when its warps run. One that lacks a barrier is right on a card only
because they keep nearly in step.
"""

import re

from grader.recording.schema import Code, Recording

_PLACES = re.compile(
    rb"""
    ^[ \t]* (?:\.\w+[ \t]+)? \.entry \s (?: (?!\.entry\s) [^{};] )* \{
    | ^[ \t]* (?:@\S+[ \t]+)?
      (?: bar(?:rier)?(?:\.cta)?\.(?:sync|red) | barrier\.cluster\.wait | mbarrier\.(?:try|test)_wait )
      [^;\n]* ;
    """,
    re.MULTILINE | re.VERBOSE,
)

_MAX_STALLS = 1 << 14

# Up to 2^14 cycles, by a hash of the clock and the warp: the time of a dozen loads from memory.
# It spins, since `nanosleep` may wake a warp at once.
# To save time, of the blocks far from the first only one in eight stalls.
_STALL = b"""
{
.reg .b32 %stall_start, %stall_length, %stall_so_far;
.reg .pred %stall_goes_on;
mov.u32 %stall_length, %ctaid.x;
mov.u32 %stall_start, %ctaid.y;
add.u32 %stall_length, %stall_length, %stall_start;
mov.u32 %stall_start, %ctaid.z;
add.u32 %stall_length, %stall_length, %stall_start;
and.b32 %stall_start, %stall_length, 7;
setp.ne.u32 %stall_goes_on, %stall_start, 0;
setp.ge.and.u32 %stall_goes_on, %stall_length, 32, %stall_goes_on;
@%stall_goes_on bra $stalled;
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
$stalled:
}
"""


def with_stalls(recording: Recording) -> Recording:
    def stalled(code: Code) -> Code:
        ptx = _PLACES.sub(lambda place: place[0] + _STALL, code.ptx, _MAX_STALLS // len(recording.code))
        return code.model_copy(update={"ptx": ptx})

    return recording.model_copy(update={"code": tuple(map(stalled, recording.code))})
