"""The values of a graph's ties, by dyad: in a matrix if nodes are few, or else in a hash table."""

import ctypes
from collections.abc import Callable
from typing import Self

import numpy as np

from ergm.runtime.compiling import Floats, Longs, Struct, helper, subroutine
from ergm.runtime.compiling.machine import high_product, resized

_MOST_NODES_IN_MATRIX = 724
_VACANT = -1

free = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyMem_RawFree", ctypes.pythonapi))


class ValueTable(Struct):
    """Dyads that it lacks have the value 0. The hash table probes linearly, and grows by itself."""

    n: int
    directed: int
    is_matrix: int
    matrix: Floats
    count: int
    #: A power of 2.
    capacity: int
    keys: Longs
    values: Floats
    old_keys: Longs
    old_values: Floats

    @classmethod
    def of(cls, n: int, directed: bool) -> Self:
        """A table without ties."""
        small = n <= _MOST_NODES_IN_MATRIX
        return cls(n=n, directed=directed, is_matrix=small, matrix=np.zeros(n * n * small))

    def __del__(self, free: Callable[[int], None] = free) -> None:
        for name in "keys", "values", "old_keys", "old_values":
            free(self.pointer(name))

    @Struct.method
    def get(self, i: int, j: int) -> float:
        """The value of a dyad."""
        if self.is_matrix:
            return self.matrix[i * self.n + j]
        if self.count == 0:
            return 0.0
        place = _place(self, _key(self, i, j))
        return 0.0 if self.keys[place] == _VACANT else self.values[place]

    @Struct.method
    def put(self, i: int, j: int, value: float) -> None:
        """Give a value to a dyad that has none, or 0 to one that has."""
        if self.is_matrix:
            self.matrix[i * self.n + j] = value
            if not self.directed:
                self.matrix[j * self.n + i] = value
        elif value == 0:
            _vacate(self, _place(self, _key(self, i, j)))
        else:
            if 3 * self.count >= self.capacity:
                _grow(self)
            place = _place(self, _key(self, i, j))
            self.keys[place], self.values[place] = _key(self, i, j), value
            self.count += 1


@helper
def _key(table: ValueTable, i: int, j: int) -> int:
    return i * table.n + j if table.directed or i < j else j * table.n + i


@helper
def _home(table: ValueTable, key: int) -> int:
    return high_product(np.uint64(key) * np.uint64(0x9E3779B97F4A7C15), table.capacity)


@helper
def _place(table: ValueTable, key: int) -> int:
    """Where the key is, or would go."""
    place = _home(table, key)
    while table.keys[place] != key and table.keys[place] != _VACANT:
        place = (place + 1) & (table.capacity - 1)
    return place


@helper
def _vacate(table: ValueTable, hole: int) -> None:
    """Later keys move back, so that no search stops short at the hole."""
    mask = table.capacity - 1
    place = (hole + 1) & mask
    while table.keys[place] != _VACANT:
        if (place - _home(table, table.keys[place])) & mask >= (place - hole) & mask:
            table.keys[hole], table.values[hole] = table.keys[place], table.values[place]
            hole = place
        place = (place + 1) & mask
    table.keys[hole] = _VACANT
    table.count -= 1


@subroutine
def _grow(table: ValueTable) -> None:
    before, capacity = table.capacity, max(2 * table.capacity, 64)
    table.old_keys = resized(table.old_keys, capacity)
    table.old_values = resized(table.old_values, capacity)
    table.keys, table.old_keys = table.old_keys, table.keys
    table.values, table.old_values = table.old_values, table.values
    table.capacity = capacity
    for place in range(capacity):
        table.keys[place] = _VACANT
    for old in range(before):
        if table.old_keys[old] != _VACANT:
            place = _place(table, table.old_keys[old])
            table.keys[place], table.values[place] = table.old_keys[old], table.old_values[old]
    table.old_keys, table.old_values = resized(table.old_keys, 1), resized(table.old_values, 1)
