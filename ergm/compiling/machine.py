"""Machine operations that Numba does not expose. Only compiled code can call them."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_WORD = ir.IntType(64)
_BYTES = ir.IntType(8).as_pointer()


@intrinsic
def wide(typing: Any, number: Any) -> Any:
    """`number` as a signed 64-bit integer. Numba's ``int`` keeps an integer's width."""
    return types.int64(types.int64), lambda _, __, ___, args: args[0]


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    """The number of set bits in a 64-bit word."""
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The position of the lowest set bit in a 64-bit word."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.uint64), generate


@intrinsic
def high_product(typing: Any, left: Any, right: Any) -> Any:
    """The upper 64 bits of the product of two words."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(arg, wide) for arg in args))
        return builder.trunc(builder.lshr(product, wide(64)), _WORD)

    return types.int64(types.uint64, types.uint64), generate


@intrinsic
def is_set(typing: Any, flag: Any) -> Any:
    """Whether another thread has made ``flag[0]`` nonzero. Never hoisted out of a loop."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.icmp_signed("!=", builder.load_atomic(args[0], "monotonic", 8), _WORD(0))

    return types.boolean(flag), generate


@intrinsic
def shifted(typing: Any, pointer: Any, offset: Any) -> Any:
    """The pointer `offset` elements further on."""
    return pointer(pointer, types.int64), lambda _, builder, __, args: builder.gep(
        args[0], [args[1]]
    )


@intrinsic
def halves(typing: Any, words: Any) -> Any:
    """A pointer to 64-bit words, read as twice as many signed 32-bit integers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], ir.IntType(32).as_pointer())

    return types.CPointer(types.int32)(words), generate


@intrinsic
def view(typing: Any, pointer: Any, length: Any) -> Any:
    """An array over the first `length` elements at `pointer`."""
    array_type = types.Array(pointer.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(array_type)(context, builder)
        size = _WORD(pointer.dtype.bitwidth // 8)
        context.populate_array(
            array, data=args[0], shape=[args[1]], strides=[size], itemsize=size, meminfo=None
        )
        return array._getvalue()

    return array_type(pointer, types.int64), generate


@intrinsic
def resized(typing: Any, pointer: Any, length: Any) -> Any:
    """Reallocate a block to `length` elements. ``PyMem_RawFree`` releases it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        realloc = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_BYTES, [_BYTES, _WORD]), "PyMem_RawRealloc"
        )
        size = builder.mul(args[1], _WORD(pointer.dtype.bitwidth // 8))
        block = builder.call(realloc, [builder.bitcast(args[0], _BYTES), size])
        return builder.bitcast(block, args[0].type)

    return pointer(pointer, types.int64), generate


def caller(result: Any) -> Any:
    """Make ``call(address, arguments)`` for callbacks that return the Numba type `result`."""

    @intrinsic
    def call(typing: Any, address: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            values = cgutils.unpack_tuple(builder, args[1])
            function = ir.FunctionType(context.get_value_type(result), [v.type for v in values])
            return builder.call(builder.inttoptr(args[0], function.as_pointer()), values)

        return result(types.int64, arguments), generate

    return call
