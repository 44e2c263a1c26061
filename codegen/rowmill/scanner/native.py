"""The kernels as machine code, which is compiled once and kept in files.

Importing numba takes longer than scanning a hundred megabytes, so it is left to the first
run. Later ones need only its loader, llvmlite. Where either fails, `kernel_failure` says why.
"""

import ctypes
import os
from array import array
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import pyarrow as pa

from ..compiler.cache import cache_folder, keep_newest, replace_file

HOME = Path(__file__).parent
# numba's convention: a status, from where to put the result and an error, and arguments.
ENTRY = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * 3)
DIGEST_SIZE = sha256().digest_size
MOST_BUILDS = 16  # that a folder keeps of each kernel

# Each is a module in `kernels`, a dot, and a function.
KERNELS = """
    scanning.scan lexing.check_and_count_lines transcoding.transcode
    gathering.accept gathering.measure gathering.gather_texts gathering.gather_numbers
    gathering.count_rows tracing.follow tracing.gather_values
    mending.sound_end json_values.read_objects fields.split_fields fields.gather_fields
    numbers.read_decimals numbers.read_doubles numbers.read_integers
"""

loading = Lock()
entries: dict[str, Any] = {}  # of the kernels that are loaded


@cache
def kernel_failure() -> str | None:
    """Loads every kernel, so that none fails in mid-run. If that cannot be done, a notice."""
    try:
        for name in KERNELS.split():
            Kernel(name).load()
    except Exception as error:  # numba and llvmlite may raise anything
        first_line = str(error).strip().partition("\n")[0]
        return (
            "the scanner cannot run here, so the slower patterns read the input"
            f" ({type(error).__name__}: {first_line:.200})"
        )
    return None


def are_all_kept() -> bool:
    return all(Kernel(name).kept_code() for name in KERNELS.split())


def llvm() -> Any:
    """llvmlite's binding, which is imported late because even that can fail."""
    return import_module("llvmlite.binding")


@cache
def processor() -> tuple[str, str, str]:
    binding, features = llvm(), ""
    with suppress(RuntimeError):  # LLVM cannot tell them on every system
        features = binding.get_host_cpu_features().flatten()
    return binding.get_process_triple(), binding.get_host_cpu_name(), features


def target_machine() -> Any:
    binding = llvm()
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    triple, name, features = processor()
    target = binding.Target.from_triple(triple)
    return target.create_target_machine(name, features, opt=3, jit=True)


@cache
def build_name() -> str:
    """Changes with all that the machine code depends on."""
    from llvmlite import __version__

    sources = [HOME / "layout.py", *sorted(HOME.glob("kernels/*.py"))]
    settings = processor(), __version__, os.environ.get("NUMBA_BOUNDSCHECK")
    parts = [repr(settings).encode(), *map(Path.read_bytes, sources)]
    return sha256(b"".join(parts)).hexdigest()[:24]


def folders() -> Iterator[Path]:
    """Where machine code is kept: beside the bytecode, or else in the user's cache."""
    yield Path(os.environ.get("NUMBA_CACHE_DIR") or HOME / "__pycache__")
    if folder := cache_folder("kernels"):
        yield folder


def writable_folder() -> Path | None:
    for folder in folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return None


class PackedArguments:
    """Arguments that many calls share, turned into machine words just once."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments  # kept alive
        self.words = array("q")
        pack(arguments, self.words)


class Kernel:
    """Takes integers, buffers and tuples of them, and runs without the GIL."""

    def __init__(self, name: str) -> None:
        assert name in KERNELS.split(), f"add {name} to KERNELS"
        self.name = name
        self.entry: Any = None

    def __call__(self, *arguments: Any) -> int:
        words = array("q", (0, 0))  # for the result and the error
        pack(arguments, words)
        start = words.buffer_info()[0]
        if (self.entry or self.load())(start, start + 8, start + 16):
            raise IndexError(f"the kernel {self.name} went out of bounds")
        return words[0]

    def load(self) -> Any:
        with loading:
            if self.name not in entries:
                engine = engine_of_process()
                code = self.kept_code() or self.compiled_code()
                engine.add_object_file(llvm().ObjectFileRef.from_data(code))
                engine.finalize_object()
                entries[self.name] = ENTRY(engine.get_function_address(self.name))
        self.entry = entries[self.name]
        return self.entry

    def files(self) -> Iterator[Path]:
        return (folder / f"{self.name}.{build_name()}.o" for folder in folders())

    def kept_code(self) -> bytes | None:
        with suppress(Exception):  # if llvmlite fails, `kernel_failure` will say so
            for file in self.files():
                with suppress(OSError):
                    content = file.read_bytes()
                    digest, code = content[:DIGEST_SIZE], content[DIGEST_SIZE:]
                    if checksum(file, code) == digest:
                        return code
        return None

    def compiled_code(self) -> bytes:
        def compile_() -> bytes:
            from .kernels.building import module_of

            return bytes(target_machine().emit_object(module_of(self.name)))

        # Signals reach only the main thread, and LLVM may crash if one interrupts it.
        with ThreadPoolExecutor(1) as thread:
            code = thread.submit(compile_).result()
        for file in self.files():
            with suppress(OSError):
                file.parent.mkdir(parents=True, exist_ok=True)
                replace_file(file, checksum(file, code) + code)
                keep_newest(file.parent.glob(f"{self.name}.*.o"), MOST_BUILDS)
                break
        return code


def checksum(file: Path, code: bytes) -> bytes:
    """Covers the file's name too, since the code of another kernel or build would crash."""
    return sha256(file.name.encode() + code).digest()


@cache
def engine_of_process() -> Any:
    binding = llvm()
    # LLVM goes on in silence if it may not make its memory executable.
    binding.check_jit_execution()
    return binding.create_mcjit_compiler(binding.parse_assembly(""), target_machine())


def pack(arguments: Iterable[Any], words: "array[int]") -> None:
    for argument in arguments:
        if isinstance(argument, (int, np.integer)):
            words.append(int(argument))
        elif isinstance(argument, PackedArguments):
            words += argument.words
        elif isinstance(argument, tuple):
            pack(argument, words)
        else:
            buffer = pa.py_buffer(argument)
            words.extend((buffer.address, buffer.size))
