"""A kernel as LLVM's code for a function of one array of words.

An integer takes one word, and a buffer two: its address and its size in bytes. The
kernel's annotations say which is which, and what each buffer holds.
"""

from collections.abc import Callable
from importlib import import_module
from inspect import get_annotations
from itertools import count
from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba import types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from .simd import WORD, inlined

WORDS = types.CPointer(types.int64)


def type_of(annotation: Any) -> Any:
    if annotation is int:
        return types.int64
    if hasattr(annotation, "_fields"):
        return types.NamedTuple(member_types(annotation), annotation)
    return types.Array(numba.from_dtype(np.dtype(annotation.__metadata__[0])), 1, "C")


def member_types(owner: Any) -> list[Any]:
    annotations = get_annotations(owner).items()
    return [type_of(each) for name, each in annotations if name != "return"]


def unpacked(context: Any, builder: Any, type_: Any, word: Callable[[], Any]) -> Any:
    if type_ == types.int64:
        return word()
    if isinstance(type_, types.BaseTuple):
        members = [unpacked(context, builder, each, word) for each in type_]
        return context.make_tuple(builder, type_, members)
    array = context.make_array(type_)(context, builder)
    size = WORD(context.get_abi_sizeof(context.get_data_type(type_.dtype)))
    data = builder.inttoptr(word(), array.data.type)
    populate_array(array, data, [builder.udiv(word(), size)], [size], size, None)
    return array._getvalue()


def unpacker(arguments: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        words = (builder.load(builder.gep(values[0], [WORD(n)])) for n in count())
        return unpacked(context, builder, arguments, words.__next__)

    return intrinsic(lambda _, words: (arguments(WORDS), generate))


def module_of(name: str) -> Any:
    """With a function of that name, in numba's calling convention."""
    if getattr(numba.config, "DISABLE_JIT", False):
        raise RuntimeError("NUMBA_DISABLE_JIT is set")
    file, function = name.split(".")
    source = getattr(import_module(f".{file}", __package__), function)
    kernel, unpack = inlined(source), unpacker(types.Tuple(member_types(source)))
    entry: Any = inlined(lambda words: kernel(*unpack(words)))
    entry.compile((WORDS,))
    module = binding.parse_assembly(entry.inspect_llvm((WORDS,)))
    module.get_function(entry.overloads[WORDS,].fndesc.mangled_name).name = name
    for symbol in [*module.functions, *module.global_variables]:
        if symbol.is_declaration and not symbol.name.startswith("llvm."):
            # A later run, which does not import numba, would crash on it.
            raise RuntimeError(f"this numba makes {name} depend on {symbol.name}")
    return module
