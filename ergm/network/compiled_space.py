"""A sample space as compiled code reads it."""

import numpy as np
from numba import types

from ergm.network.degree_rules import GroupCheck
from ergm.network.graph import IN, Graph
from ergm.runtime.compiling import Address, Bytes, Ints, Longs, Struct, compiled, helper
from ergm.runtime.compiling.machine import caller, wide

_call_allows = caller(types.boolean)


class Space(Struct):
    """A `SampleSpace` in compiled code."""

    n: int
    directed: int
    two_mode: int
    modes: Bytes
    class_count: int
    classes: Ints
    open: Bytes
    #: For each class, the range of nodes that holds all its partners.
    spans: Longs
    all_free: int
    fixed: Longs
    fixed_count: int
    only: Longs
    only_count: int
    has_lower: int
    lower: Ints
    has_upper: int
    upper: Ints
    #: 0 without `groups`.
    group_function: Address
    groups: GroupCheck

    @Struct.method
    def orient(self, i: int, j: int) -> tuple[int, int]:
        """Order two nodes as change functions expect them."""
        if self.directed:
            return i, j
        if self.two_mode:
            return (j, i) if self.modes[i] else (i, j)
        return min(i, j), max(i, j)

    @Struct.method
    def partners(self, node: int) -> tuple[int, int]:
        """A range of second nodes. With all first nodes, these ranges hold each free dyad once."""
        low, high = self.spans[2 * self.classes[node]], self.spans[2 * self.classes[node] + 1]
        return low if self.directed else max(low, node), high

    @Struct.method
    def frees(self, i: int, j: int) -> bool:
        """Whether an oriented pair of nodes is a free dyad."""
        if i == j or self.all_free:
            return i != j
        if not self.open[self.classes[i] * self.class_count + self.classes[j]]:
            return False
        key = i * self.n + j
        if self.only_count >= 0 and not _holds(self.only, self.only_count, key):
            return False
        return not _holds(self.fixed, self.fixed_count, key)

    @Struct.method
    def has_room(self, graph: Graph, i: int, j: int) -> bool:
        """Whether the upper bounds allow one more edge from `i` to `j`."""
        return self.has_upper == 0 or (
            graph.degree(i) < self.upper[i]
            and graph.degree(j, IN) < self.upper[j + graph.in_rows]
            and _groups_allow(self, graph, i, j, 1)
        )

    @Struct.method
    def has_enough(self, graph: Graph, i: int, j: int) -> bool:
        """Whether `i` and `j` meet their lower bounds as tail and head."""
        return self.has_lower == 0 or (
            graph.degree(i) >= self.lower[i]
            and graph.degree(j, IN) >= self.lower[j + graph.in_rows]
            and _groups_allow(self, graph, i, j, 0)
        )


@helper
def _groups_allow(space: Space, graph: Graph, i: int, j: int, adding: int) -> bool:
    return space.group_function == 0 or _call_allows(
        space.group_function, (space.groups, graph, wide(i), wide(j), wide(adding))
    )


@helper
def _holds(keys: Longs, count: int, key: int) -> bool:
    low, high = 0, count
    while low < high:
        middle = (low + high) >> 1
        if keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low < count and keys[low] == key


@compiled
def relist(graph: Graph, space: Space) -> None:
    """Rewrite the free edges of the edge list, which `Graph.remove` spoils."""
    count = graph.fixed_count
    for i in range(graph.n):
        for j in graph.neighbors(i):
            if space.orient(i, wide(j))[0] == i and space.frees(i, wide(j)):
                graph.edge_list[2 * count], graph.edge_list[2 * count + 1] = i, j
                count += 1


@compiled
def mark_free(space: Space, dyads: np.ndarray, free: np.ndarray) -> None:
    """The kernel of `SampleSpace.is_free`."""
    for index in range(len(dyads)):
        free[index] = space.frees(wide(dyads[index, 0]), wide(dyads[index, 1]))


@compiled
def mark_pinned(space: Space, graph: Graph, dyads: np.ndarray, pinned: np.ndarray) -> None:
    """The kernel of `SampleSpace.is_pinned`."""
    for index in range(len(dyads)):
        i, j = wide(dyads[index, 0]), wide(dyads[index, 1])
        if graph.has_edge(i, j):
            graph.remove(i, j)
            pinned[index] = not space.has_enough(graph, i, j)
            graph.add(i, j)
        else:
            pinned[index] = not space.has_room(graph, i, j)
