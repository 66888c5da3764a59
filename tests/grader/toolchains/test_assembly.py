"""What a card replays is made from the very PTX that is recorded, and that the virtual GPU checks."""

import pytest
from triton.backends.nvidia import compiler

from grader.judge.compiling.compilers import Compilers
from grader.languages import Language
from grader.messages import Assemble
from grader.toolchains.registry import TOOLCHAINS
from grader.toolchains.triton.assembler import use_newer_assembler


@pytest.mark.parametrize("options", ["", ", enable_fp_fusion=False"])
def test_a_cubin_is_what_the_assembler_makes_of_the_recorded_ptx(grade, grader, monkeypatch, options):
    given, cubins = {}, Compilers.cubins

    def noting(compilers, recording):
        made = cubins(compilers, recording)
        given.update(zip(recording.code, made, strict=True))
        return made

    monkeypatch.setattr(Compilers, "cubins", noting)
    result = grade({"32)\n": f"32{options})\n"})
    capability = grader._machine.device.choice.properties.capability

    # As in the fork server.
    monkeypatch.setattr(compiler, "get_ptxas", compiler.get_ptxas)
    use_newer_assembler()

    assert result.verdict == "accepted"
    assert given
    for code, cubin in given.items():
        request = Assemble(language=Language.TRITON, code=code, capability=capability)
        assert cubin == TOOLCHAINS[Language.TRITON].assemble(request)
