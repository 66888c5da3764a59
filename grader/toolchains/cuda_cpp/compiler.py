"""Build a solution with nvcc, in the current folder, and put its errors on their lines."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from grader.messages import SOURCE_STEM, GpuProperties
from grader.problems.signatures import CudaParameter, cuda_declaration
from grader.toolchains.protocol import SubmissionError

SOURCE_NAME = f"{SOURCE_STEM}.cu"
_ENTRY_NAME = "entry.cu"

# Read now, in the fork server: a sandbox may not be able to read this package.
_RUNTIME = {
    name: Path(__file__).with_name(name).read_text("utf-8")
    for name in ("runtime.h", "runtime.c", "queries.c")
}
_WRAPPED = sorted(set(re.findall(r"\b__wrap_(\w{2,})[(),]", "".join(_RUNTIME.values()))))

# These would change the device in ways that no step can hold. Wrapped with no wrapper, they fail to link.
_REFUSED = {
    "Use cudaMalloc.": "cudaMallocManaged cudaMallocPitch cudaMalloc3D cudaMallocArray "
    "cudaMallocFromPoolAsync cudaHostGetDevicePointer",
    "Pass a pointer to the values as an argument of the kernel.": "cudaCreateTextureObject",
    "Use cudaMemcpy, cudaMemset or a kernel.": "cudaMemcpy2D cudaMemcpy2DAsync cudaMemcpy3D "
    "cudaMemcpy3DAsync cudaMemset2D cudaMemset2DAsync cudaMemset3D cudaMemset3DAsync",
    "Launch the kernels one by one: they are timed as a graph anyway.": "cudaStreamBeginCapture "
    "cudaGraphLaunch",
    "Remove the call.": "cudaDeviceReset",
}
_ADVICE = {name: advice for advice, names in _REFUSED.items() for name in names.split()}

# A third of a build goes to parsing what <cmath> brings in for Bessel functions and their kin. That includes
# std::min and <limits>, so a source that does not build without it is built again as nvcc would by itself.
_WITHOUT_SPECIAL_FUNCTIONS = "-D_GLIBCXX_BITS_SPECFUN_H"

_HEADERS = {"__half": "cuda_fp16.h", "__nv_bfloat16": "cuda_bf16.h", "__nv_fp8": "cuda_fp8.h"}

# Headers come first and names have a prefix, since the solution's macros reach all that follows it.
_ENTRY = """\
#include <cstdint>
#include <cstdio>
#include <exception>
{headers}
#include "{source}"

extern "C" void kernelgrade_enter(
    void** kernelgrade_values, char* kernelgrade_text, size_t kernelgrade_room
) {{
    try {{
        solve({arguments});
    }} catch (const std::exception& kernelgrade_error) {{
        snprintf(kernelgrade_text, kernelgrade_room, "an exception: %s", kernelgrade_error.what());
    }} catch (...) {{
        snprintf(kernelgrade_text, kernelgrade_room, "an exception");
    }}
}}
"""

# As nvcc's front end writes an error, then gcc, and ptxas, which knows no line.
_ERROR = re.compile(
    r"^(?:(?P<file>[^\s(:]+)(?:\(|:)(?P<line>\d+)(?:\)|(?::\d+)?): (?:fatal |catastrophic )?error[^:]*"
    r"|ptxas.*?(?:error|fatal) *): (?P<message>.+)",
    re.MULTILINE,
)
_UNDEFINED = re.compile(r"undefined reference to [`‘](?:__wrap_)?(?P<name>.+)['’]")
_OWN_LINE = re.compile(rf"\b{re.escape(SOURCE_NAME)}(?:[(:]|\b(?<=of {re.escape(SOURCE_NAME)}))(\d+)")


@dataclass(frozen=True)
class Build:
    library: Path
    cubin: bytes
    ptx: bytes
    warnings: str


def build(source: str, parameters: tuple[CudaParameter, ...], gpu: GpuProperties) -> Build:
    """Compile for this GPU, or raise `SubmissionError`."""
    # Code copied from a web page has no-break spaces.
    Path(SOURCE_NAME).write_text(re.sub("[\u00a0\u202f]", " ", source) + "\n", "utf-8")
    Path(_ENTRY_NAME).write_text(_entry(parameters))
    device = (
        f"#define KERNELGRADE_DEVICE_NAME {json.dumps(gpu.name)}\n"
        f"#define KERNELGRADE_MEMORY_BYTES {gpu.memory_bytes}\n"
    )
    for name, text in _RUNTIME.items():
        Path(name).write_text(device + text if name == "runtime.h" else text)

    target = _target(gpu.capability)
    libraries = Path(shutil.which("nvcc") or "").parents[1] / "lib"
    wraps = ",".join(f"--wrap={name}" for name in (*_WRAPPED, *_ADVICE))
    command = [
        *("nvcc", "--shared", "--no-device-link", "--keep", "--std=c++20", "-o", "solution.so"),
        f"--generate-code=arch=compute_{target},code=sm_{target}",
        *("--generate-line-info", "--compiler-options=-fPIC,-g1", f"--library-path={libraries}"),
        f"--linker-options=-z,defs,-Bsymbolic,{wraps}",
        *(_ENTRY_NAME, "runtime.c"),
    ]
    done = _run([*command, _WITHOUT_SPECIAL_FUNCTIONS])
    if done.returncode != 0:
        done = _run(command)

    output = done.stdout.decode(errors="replace").replace(f"{Path.cwd()}/", "").replace(_ENTRY_NAME, "entry")
    if done.returncode != 0:
        raise _refusal(output, parameters)

    cubin, ptx = (next(Path().glob(f"entry*.{suffix}")) for suffix in ("cubin", "ptx"))
    return Build(Path("solution.so").resolve(), cubin.read_bytes(), ptx.read_bytes(), output)


def _run(command: list[str]) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)


def assemble(ptx: bytes, capability: int) -> bytes | None:
    Path("module.ptx").write_bytes(ptx)
    command = [
        "ptxas",
        f"--gpu-name=sm_{_target(capability)}",
        "--generate-line-info",
        "--output-file=module.cubin",
        "module.ptx",
    ]
    done = subprocess.run(command, capture_output=True, check=False)
    return Path("module.cubin").read_bytes() if done.returncode == 0 else None


def _target(capability: int) -> str:
    """From Hopper on, with the instructions that only this architecture has."""
    return f"{capability}{'a' * (capability >= 90)}"


def _entry(parameters: tuple[CudaParameter, ...]) -> str:
    """Pointers are passed without const, so that a solution may leave it out."""
    types = [parameter.type.removeprefix("const ") for parameter in parameters]
    headers = [header for prefix, header in _HEADERS.items() if any(prefix in kind for kind in types)]
    return _ENTRY.format(
        headers="\n".join(f"#include <{header}>" for header in headers),
        source=SOURCE_NAME,
        arguments=", ".join(f"*({kind}*)kernelgrade_values[{number}]" for number, kind in enumerate(types)),
    )


def _refusal(output: str, parameters: tuple[CudaParameter, ...]) -> SubmissionError:
    wanted = cuda_declaration(parameters)
    own_line = _OWN_LINE.search(output)
    line = int(own_line[1]) if own_line else None

    if error := _ERROR.search(output):
        if error["file"] != "entry":
            line = int(error["line"]) if error["file"] == SOURCE_NAME else line if error["file"] else None
            return SubmissionError(error["message"], line, output)
        if error["message"] == 'identifier "solve" is undefined':
            return SubmissionError(f"There is no function named solve. Define {wanted}.")
        if "solve(" in _entry(parameters).splitlines()[int(error["line"]) - 1]:
            return SubmissionError(f"solve must be the host function {wanted}: {error['message']}.")
        return SubmissionError(f"The source ends too early ({error['message']}). Look for a missing }}.")

    if undefined := _UNDEFINED.search(output):
        name = undefined["name"]
        if name in _ADVICE:
            return SubmissionError(f"{name} cannot be recorded, and so not timed. {_ADVICE[name]}", line)
        return SubmissionError(f"{name} is not defined. Only the CUDA runtime is linked.", line)
    return SubmissionError("nvcc failed.", None, output)
