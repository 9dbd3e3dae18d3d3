"""Everything that ergm asks of Numba: options, the cache, structs and machine operations."""

from ergm.compiling.functions import callback, compiled, helper
from ergm.compiling.structs import Bytes, Floats, Ints, Longs, Singles, Struct, Words

__all__ = [
    "Bytes",
    "Floats",
    "Ints",
    "Longs",
    "Singles",
    "Struct",
    "Words",
    "callback",
    "compiled",
    "helper",
]
