"""Thirty-two bytes at a time, for numba kernels. LLVM picks the processor's instructions.

Callers own the proof that those bytes exist; NUMBA_BOUNDSCHECK=1 checks it.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..layout import WIDTH

MOST_DIGITS = 16  # that `digits` reads
signed = cast(Callable[[Any], int], numba.int64)
BYTES = ir.VectorType(ir.IntType(8), WIDTH)
WORD = ir.IntType(64)

Function = TypeVar("Function", bound=Callable[..., Any])


def inlined(function: Function) -> Function:
    """For kernels only: it has no reference counts, and Python cannot call it."""
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    options = {"forceinline": True, "_nrt": False, "error_model": "numpy"}
    return cast(Function, numba.njit(**wrappers, **options)(function))


class Vector:
    """Bytes or truth values, with Python's operators writing LLVM's instructions."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder = builder
        self.value = value

    def compare(self, operator: str, byte: int) -> "Vector":
        bytes_ = ir.Constant(self.value.type, [byte] * self.value.type.count)
        return Vector(
            self.builder, self.builder.icmp_unsigned(operator, self.value, bytes_)
        )

    def among(self, characters: bytes) -> "Vector":
        equal = self.compare("==", characters[0])
        return equal | self.among(characters[1:]) if characters[1:] else equal

    def __lt__(self, byte: int) -> "Vector":
        return self.compare("<", byte)

    def __ge__(self, byte: int) -> "Vector":
        return self.compare(">=", byte)

    def __or__(self, other: "Vector") -> "Vector":
        return Vector(self.builder, self.builder.or_(self.value, other.value))

    def __and__(self, other: "Vector") -> "Vector":
        return Vector(self.builder, self.builder.and_(self.value, other.value))

    def __xor__(self, other: "Vector") -> "Vector":
        return Vector(self.builder, self.builder.xor(self.value, other.value))

    def __invert__(self) -> "Vector":
        return Vector(self.builder, self.builder.not_(self.value))


def address(
    context: Any, builder: Any, type_: Any, array: Any, at: Any, of: Any
) -> Any:
    """A pointer to an `of` at that index of a byte array."""
    array = context.make_array(type_)(context, builder, array)
    if context.enable_boundscheck:
        size = 8 if of is WORD else of.count
        for index in (at, builder.add(at, WORD(size - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [at]), of.as_pointer())


def load(context: Any, builder: Any, type_: Any, array: Any, at: Any, of: Any) -> Any:
    return builder.load(address(context, builder, type_, array, at, of), align=1)


def as_bits(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(truths.type.count)), WORD)


def mask_of(
    test: Callable[[Callable[[int], Vector]], Vector], width: int = WIDTH
) -> Any:
    """`(data, at)` -> a bit for each place where the test holds; `look(n)` is n bytes on."""

    def define(_: Any, data: Any, at: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            def look(ahead: int) -> Vector:
                index = builder.add(values[1], WORD(ahead))
                lanes = ir.VectorType(BYTES.element, width)
                value = load(context, builder, data, values[0], index, lanes)
                return Vector(builder, value)

            return as_bits(builder, test(look).value)

        return types.int64(data, types.int64), generate

    return intrinsic(define)


def define_differences(_: Any, one: Any, at: Any, other: Any, other_at: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        left = load(context, builder, one, values[0], values[1], BYTES)
        right = load(context, builder, other, values[2], values[3], BYTES)
        return as_bits(builder, builder.icmp_unsigned("!=", left, right))

    return types.int64(one, types.int64, other, types.int64), generate


def define_copy(_: Any, target: Any, at: Any, source: Any, source_at: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        value = load(context, builder, source, values[2], values[3], BYTES)
        pointer = address(context, builder, target, values[0], values[1], BYTES)
        builder.store(value, pointer, align=1)

    return types.void(target, types.int64, source, types.int64), generate


def define_word(_: Any, data: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return load(context, builder, data, values[0], values[1], WORD)

    return types.uint64(data, types.int64), generate


def define_put_word(_: Any, data: Any, at: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pointer = address(context, builder, data, values[0], values[1], WORD)
        builder.store(values[2], pointer, align=1)

    return types.void(data, types.int64, types.int64), generate


def define_first(_: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        mask = builder.trunc(values[0], ir.IntType(WIDTH))
        return builder.zext(builder.cttz(mask, ir.IntType(1)(0)), WORD)

    return types.int64(types.int64), generate


def define_ones(_: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.ctpop(values[0])

    return types.int64(types.int64), generate


def define_high_product(_: Any, one: Any, other: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.sext(value, wide) for value in values))
        return builder.trunc(builder.ashr(product, wide(64)), WORD)

    return types.int64(types.int64, types.int64), generate


def define_digits(_: Any, data: Any, end: Any, count: Any, last: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        array, end, count, last = values
        lanes = ir.VectorType(BYTES.element, MOST_DIGITS)

        def ending_at(back: int) -> Any:
            at = builder.sub(end, WORD(MOST_DIGITS + back))
            return load(context, builder, data, array, at, lanes)

        def within(count: Any) -> Any:
            zero = ir.IntType(32)(0)
            one = builder.insert_element(
                lanes(0), builder.trunc(count, lanes.element), zero
            )
            each = builder.shuffle_vector(
                one, one, ir.VectorType(zero.type, MOST_DIGITS)(0)
            )
            return builder.icmp_signed("<", lanes([*range(MOST_DIGITS)][::-1]), each)

        parts = builder.select(within(last), ending_at(0), ending_at(1))
        parts = builder.sub(parts, lanes(ord("0")))
        parts = builder.select(within(count), parts, lanes(0))
        others = as_bits(builder, (Vector(builder, parts) >= 10).value)
        for size in (1, 2, 4):  # each pair of parts becomes one
            wide = ir.VectorType(ir.IntType(16 * size), MOST_DIGITS // 2 // size)
            parts = builder.mul(
                builder.bitcast(parts, wide), wide(10**size << 8 * size | 1)
            )
            parts = builder.lshr(parts, wide(8 * size))
        high, low = (builder.extract_element(parts, WORD(n)) for n in range(2))
        number = builder.add(builder.mul(high, WORD(10**8)), low)
        return builder.select(
            builder.icmp_signed("==", others, WORD(0)), number, WORD(-1)
        )

    return types.int64(data, types.int64, types.int64, types.int64), generate


# (data, end, count, last) -> the number that so many digits before `end` spell, or -1.
# Unless the `last` ones are all of them, one byte before those is passed over.
digits = intrinsic(define_digits)
high_product = intrinsic(define_high_product)  # the upper 64 of a product's 128 bits
differences = intrinsic(define_differences)  # (one, at, other, at) -> a mask
copy_vector = intrinsic(define_copy)  # (target, at, source, at)
word = intrinsic(define_word)  # (data, at) -> eight bytes
put_word = intrinsic(define_put_word)  # (data, at, value)
first = intrinsic(define_first)  # a mask -> its first bit, or WIDTH
ones = intrinsic(define_ones)  # a mask -> how many bits it has


@inlined
def copy(target: Any, at: int, source: Any, source_at: int, length: int) -> None:
    """May write up to WIDTH bytes too many."""
    copy_vector(target, at, source, source_at)
    done = WIDTH
    while done < length:
        copy_vector(target, at + done, source, source_at + done)
        done += WIDTH


@inlined
def same(one: Any, at: int, other: Any, other_at: int, length: int) -> bool:
    alike: int = first(differences(one, at, other, other_at))
    done = alike
    while done < length and alike == WIDTH:
        alike = first(differences(one, at + done, other, other_at + done))
        done += alike
    return done >= length


@inlined
def clear(cells: Any, start: int, stop: int) -> None:
    """May clear up to seven cells too many, which spares a call to memset."""
    while True:
        for place in range(8):
            cells[numba.uint64(start + place)] = 0
        start += 8
        if start >= stop:
            return
