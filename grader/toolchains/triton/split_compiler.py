"""Triton's compiler in two halves, which may run in different processes.

The first half turns Python into IR. It is quick, and runs the learner's code. The second turns IR into a
cubin, takes most of the time, and depends on nothing but a `Compile` request. So its result can be kept
under a hash of that request, which unlike Triton's own key cannot miss a change to the source.
"""

import hashlib
import io
import json
import re
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import triton
from triton._C.libtriton import get_cache_invalidating_env_vars, ir
from triton.backends.compiler import GPUTarget, Language
from triton.compiler import ASTSource, CompiledKernel, make_backend
from triton.runtime.errors import PTXASError
from triton.runtime.jit import JITFunction

from grader.messages import Assemble, Compile, Compiling, Needed
from grader.recording.schema import Code
from grader.toolchains.protocol import Fetch
from grader.toolchains.python_frames import current_line

# An option for ptxas must not name a file, from which a cubin other than the PTX's could come.
_PLAIN_OPTIONS = re.compile(r"[\w =,-]*")
_WARP_SIZE = 32
_FIRST_HALF_VARIABLES = {"TRITON_F32_DEFAULT"}

_compile = triton.compiler.compile


def target_for(capability: int) -> Any:
    return GPUTarget("cuda", capability, _WARP_SIZE)


def fetch_second_halves(fetch: Fetch) -> None:
    """Patches Triton for the rest of this process's life."""

    def compile_kernel(source: Any, target: Any = None, options: Any = None, **rest: Any) -> Any:
        fetch(Compiling(what=str(getattr(source, "name", "a kernel"))[:100], line=current_line()))
        archive = None
        if key := _key(source, target, options):
            archive = fetch(Needed(key=key))
            if archive is None and (kernel := _first_half(source, target, options)):
                archive = fetch(Needed(key=key, kernel=kernel))

        # Compiling here also raises the compiler's errors with the learner's frames around them.
        compiled = _unpack(source, archive) if archive else _compile(source, target, options, **rest)
        fetch(Compiling(what=None))
        return compiled

    triton.compiler.compile = compile_kernel


def announce_second_halves(announce: Callable[[Needed], object]) -> None:
    """Patches Triton so that it compiles and launches nothing."""

    def compile_kernel(source: Any, target: Any = None, options: Any = None, **_: Any) -> object:
        if (key := _key(source, target, options)) and (kernel := _first_half(source, target, options)):
            announce(Needed(key=key, kernel=kernel))
        return source

    def run(function: Any, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> Any:
        return specialize(function, *args, grid=None, warmup=True, **kwargs)

    specialize, JITFunction.run = JITFunction.run, run
    triton.compiler.compile = compile_kernel


def second_half(request: Compile) -> bytes:
    """A zip archive of the kernel's metadata, its cubin and each form of its IR."""
    options = {name: _hashable(value) for name, value in json.loads(request.options).items()}
    if options.get("ir_override") or not _PLAIN_OPTIONS.fullmatch(options.get("ptx_options") or ""):
        raise ValueError("an option names a file")

    kernel = _compile(_WrittenSource(request.ir), target_for(request.capability), options)

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, path in kernel.metadata_group.items():
            archive.write(path, name)
    return packed.getvalue()


def code_of(kernel: Any) -> Code:
    """A compiled kernel's PTX, with what `assemble` needs to make the same cubin."""
    options = "" if kernel.metadata.enable_fp_fusion else "--fmad=false "
    return Code(
        ptx=kernel.asm["ptx"].encode(), options=(options + (kernel.metadata.ptx_options or "")).strip()
    )


def assemble(request: Assemble) -> bytes | None:
    backend = make_backend(target_for(request.capability))
    if not _PLAIN_OPTIONS.fullmatch(request.code.options):
        return None

    options = backend.parse_options({"ptx_options": request.code.options})
    try:
        return bytes(backend.make_cubin(request.code.ptx.decode(), {}, options, request.capability))
    except (PTXASError, UnicodeError):
        return None


def _hashable(value: Any) -> Any:
    """JSON has turned the options' tuples into lists."""
    return tuple(map(_hashable, value)) if isinstance(value, list) else value


def _key(source: Any, target: Any, options: Any) -> str | None:
    """None for what a request cannot express: Gluon, and the compiler's debugging variables."""
    variables = get_cache_invalidating_env_vars()
    if type(source) is not ASTSource or target is None or set(variables) - _FIRST_HALF_VARIABLES:
        return None

    # Hashing finds the globals and closures, but leaves out those that are not constexpr, such as a dtype.
    text = f"{source.hash()} {target} {options} {variables}"
    outer = sorted(f"{name}={value!r}" for (name, _), (value, _) in source.fn.used_global_vals.items())
    return hashlib.sha256(f"{text} {outer}".encode()).hexdigest()


def _first_half(source: Any, target: Any, options: Any) -> Compile | None:
    """None for a huge kernel."""
    backend = make_backend(target)
    parsed = backend.parse_options(dict(options or {}))
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    module = source.make_ir(
        target, parsed, backend.get_codegen_implementation(parsed), backend.get_module_map(), context
    )

    # Should the kernel be compiled in this process after all, `tl.static_print` must not print again.
    source.make_ir = lambda *_: module
    try:
        return Compile(ir=str(module), options=json.dumps(vars(parsed)), capability=target.arch)
    except (TypeError, ValueError):
        return None


def _unpack(source: Any, archive: bytes) -> Any:
    """Triton takes a kernel from files, which are slow to make. So it gets only the two that it needs."""
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        parts = {name.rpartition(".")[2]: files.read(name) for name in files.namelist()}

    with ExitStack() as written:
        paths = {}
        for suffix in ("json", "cubin"):
            file = written.enter_context(tempfile.NamedTemporaryFile(suffix=f".{suffix}"))
            file.write(parts.pop(suffix))
            file.flush()
            paths[file.name] = file.name
        kernel = CompiledKernel(source, paths, hashlib.sha256(archive).hexdigest())

    kernel.asm.update({suffix: text.decode() for suffix, text in parts.items()})
    return kernel


class _WrittenSource(ASTSource):
    """Stands where the first half's Python did."""

    name, ext, language = "kernel", "ttir", Language.TRITON

    def __init__(self, text: str) -> None:
        self._text = text

    def hash(self) -> str:
        return hashlib.sha256(self._text.encode()).hexdigest()

    def make_ir(self, target: Any, options: Any, functions: Any, modules: Any, context: Any) -> Any:
        path = Path("kernel.mlir")
        path.write_text(self._text)
        module = ir.parse_mlir_module(str(path), context)
        module.context = context
        return module
