"""The changing graph that compiled code works on.

Each node has a row of out-neighbours, and in a directed graph a row of in-neighbours.
Rows are kept in one of two forms:

- bits, where they are no longer than a list would be: in small or dense graphs. A list is
  then written out when it is asked for;
- lists in one growing pool, so that memory is proportional to nodes plus edges.
"""

import ctypes
from collections.abc import Callable, Hashable, Mapping
from typing import Any, Self

import numpy as np
from numba import types

from ergm.errors import TooLargeError
from ergm.network.compact import EdgeList, Ties, as_graph
from ergm.network.network import Network
from ergm.network.value_table import ValueTable, free
from ergm.runtime import memory, threads
from ergm.runtime.compiling import (
    Ints,
    Longs,
    Pluggable,
    Struct,
    Words,
    compiled,
    helper,
    isolated,
    subroutine,
)
from ergm.runtime.compiling.machine import (
    MATCH_WIDTH,
    WANTED_WIDTH,
    caller,
    is_set,
    keep_scalar,
    lowest_bit,
    matches,
    matches_any,
    popcount,
    prefetch,
    resized,
    shifted,
    view,
    wide,
)

OUT = 0
IN = 1

# Each row has four numbers side by side. _START counts blocks of _BLOCK entries of the pool.
_START, _DEGREE, _CAPACITY = range(3)
_BLOCK = 4
_BYTES_PER_EDGE = 64
_ONE = np.uint64(1)
_call = caller(types.none)


class Graph(Struct):
    """A graph on nodes ``0 .. n - 1``. Only compiled code can call its methods.

    `side` is `OUT` or `IN`. In an undirected graph both give all neighbours.
    """

    n: int
    directed: int
    edge_count: int
    edge_list: Ints
    #: So many edges lead the list and never move.
    fixed_count: int
    #: Zeros, one for each node, that a change function may use if it leaves them zero.
    marks: Ints
    #: Room for ``max(4 * n, 64)`` numbers that a change function may overwrite.
    scratch: Longs

    rows: Ints
    in_rows: int
    pool: Ints
    pool_used: int
    pool_size: int
    #: The length of a row of bits, or 0 if rows are lists.
    words: int
    bits: Words
    found: Ints
    found_count: int
    found_for: int
    seen: Ints
    edge_capacity: int
    edge_limit: int
    stop: Longs
    #: For each listener, the addresses of its `update` and of its data.
    listeners: Longs
    listener_count: int
    #: The value of the tie in hand: that which a change function weighs, that `add` gives, and
    #: that `remove` took away. It stays 1 where ties are binary.
    tie: float
    values: ValueTable

    _listening = ()
    is_valued = False

    @classmethod
    def empty(cls, network: Network, room_for: np.ndarray, listed: bool | None = None) -> Self:
        """An edgeless graph on the network's nodes, laid out to suit the edges `room_for`."""
        n, edges = network.n, len(room_for)
        row_count = 2 * n if network.directed else n
        words, edge_bytes = -(-n // 64), _BYTES_PER_EDGE * (1 + 2 * network.is_valued)
        if listed is None:
            listed = words > max(4, 2 * edges / row_count) or row_count * words >= 2**27
        memory.require(
            edges * edge_bytes + row_count * 64,
            f"A graph of {n:,} nodes and {edges:,} edges",
            "Use fewer nodes or a sparser model.",
        )
        degrees = np.bincount(room_for[:, 0], minlength=row_count)
        degrees += np.bincount(room_for[:, 1] + (row_count - n), minlength=row_count)
        blocks = (
            (degrees + degrees // 4) // _BLOCK + 1 if listed else np.full(row_count, words * 16)
        )
        rows = isolated(4 * row_count, np.int32).reshape(-1, 4)
        rows[:, _START] = np.cumsum(blocks) - blocks
        rows[:, _CAPACITY] = blocks * _BLOCK
        graph = cls(
            n=n,
            directed=network.directed,
            marks=np.zeros(n, np.int32),
            scratch=isolated(max(4 * n, 64), np.int64),
            rows=rows,
            in_rows=row_count - n,
            pool_used=blocks.sum() * _BLOCK,
            words=0 if listed else words,
            bits=isolated(0 if listed else row_count * words, np.uint64),
            found=isolated(n + 1, np.int32),
            seen=np.zeros(n, np.int32),
            edge_capacity=edges + 16,
            edge_limit=network.dyad_count,
            tie=1.0,
        )
        if network.dyad_count > 10**7:
            graph.edge_limit = max(edges, memory.available() // (4 * edge_bytes))
        graph.run(_allocate, graph)
        if network.is_valued:
            graph.is_valued, graph.values = True, ValueTable.of(n, network.directed)
            graph.notify(_ValueKeeper())
        return graph

    @classmethod
    def holding(cls, network: Network, ties: Ties, listed: bool | None = None) -> Self:
        """A graph on the network's nodes with these ties."""
        given = as_graph(network, ties)
        graph = cls.empty(network, given.edges(), listed)
        graph.extend(given.edges(), given.values())
        return graph

    @classmethod
    def restored(cls, network: Network, state: Mapping[str, Any]) -> Self:
        """The graph that gave this `state`."""
        ties = EdgeList(network, state["edge_list"], state.get("edge_values"))
        graph = cls.holding(network, ties, listed=not state["words"])
        if not graph.words:
            _copy_lists(graph, np.array(state["lists"]), True)
        return graph

    def state(self) -> dict[str, Any]:
        """The graph as arrays, with the order of its lists: a chain's moves depend on that."""
        lists = np.empty(0 if self.words else 2 * self.edge_count, np.int32)
        if not self.words:
            _copy_lists(self, lists, False)
        state = {"edge_list": (edges := self.copy_edges()), "words": self.words, "lists": lists}
        return state | {"edge_values": self.values_of(edges)} if self.is_valued else state

    def __del__(self, free: Callable[[int], None] = free) -> None:
        free(self.pointer("pool"))
        free(self.pointer("edge_list"))

    def run[Result](self, kernel: Callable[..., Result], *arguments: Any) -> Result:
        """Call a kernel that works on this graph, and raise if it had to halt."""
        self.stop = threads.stop_flag()
        try:
            if self.edge_count <= self.edge_limit:
                result = kernel(*arguments)
        except MemoryError:
            self.edge_limit = -1  # An edge may be half added, so no kernel may run again.
        threads.check_stop()
        if self.edge_count > self.edge_limit:
            raise TooLargeError(
                f"The graph has {self.edge_count:,} edges, which is all that memory allows. "
                "Use fewer nodes or, if the model favours dense graphs, lower its coefficients."
            )
        return result

    def extend(self, edges: np.ndarray, values: np.ndarray | None = None) -> None:
        """Add absent edges."""
        self.run(_set_all, self, np.ascontiguousarray(edges, np.int32), as_values(values), True)

    def discard(self, edges: np.ndarray) -> None:
        """Remove edges, as `remove` does."""
        self.run(_set_all, self, np.ascontiguousarray(edges, np.int32), None, False)

    def notify(self, listener: Any) -> None:
        """Have ``listener.update(graph, i, j, added)`` called at each change of an edge."""
        self._listening = listening = (*self._listening, listener)  # type: ignore[assignment]
        self.listeners = np.array(
            [(type(each).addresses()["update"], each._address_) for each in listening]
        )
        self.listener_count = len(listening)

    def kept[Data](self, key: Hashable, make: Callable[[], Data]) -> Data:
        """Data that follow this graph, made when they are first asked for."""
        if key not in (known := vars(self).setdefault("_kept", {})):
            known[key] = make()
        return known[key]

    def ties_on(self, network: Network) -> EdgeList:
        """A copy of the ties, even if the edge list is spoiled."""
        edges = np.empty((self.edge_count, 2), np.int32)
        if len(edges):
            _write_edges(self, edges)
        return EdgeList(network, network.oriented(edges), self.values_of(edges))

    def values_of(self, dyads: np.ndarray) -> Any:
        """The value of each dyad, or None if ties are binary."""
        if not self.is_valued:
            return None
        _write_values(self, np.ascontiguousarray(dyads, np.int32), values := np.empty(len(dyads)))
        return values

    def copy_edges(self) -> np.ndarray:
        """The edges, a row for each."""
        flat = (ctypes.c_int32 * (2 * self.edge_count)).from_address(self.pointer("edge_list"))
        return np.array(flat, np.int32).reshape(-1, 2)

    @Struct.method
    def halted(self) -> bool:
        """Whether long loops should return now, for Ctrl-C or lack of memory."""
        return is_set(self.stop) | (self.edge_count > self.edge_limit)

    @Struct.method
    def free_count(self) -> int:
        """The number of edges that may be removed."""
        return self.edge_count - self.fixed_count

    @Struct.method
    def degree(self, node: int, side: int = OUT) -> int:
        """The number of neighbours."""
        return _degree(self, node + side * self.in_rows)

    @Struct.method
    def neighbors(self, node: int, side: int = OUT) -> np.ndarray:
        """The neighbours, in no particular order. Read it, never write to it."""
        row = node + side * self.in_rows
        if self.words:
            _write_common_bits(self, row, row, _list(self, row))
        return view(_list(self, row), _degree(self, row))

    @Struct.method
    def neighbor(self, node: int, index: int, side: int = OUT) -> int:
        """``neighbors(node, side)[index]``, found faster."""
        row = node + side * self.in_rows
        if not self.words:
            return wide(_list(self, row)[index])
        return _nth_bit(shifted(self.bits, row * self.words), self.words, index)

    @Struct.method
    def prefetch_degree(self, node: int) -> None:
        """Start loading the node's degrees, which `prefetch_neighbors` needs."""
        for side in range(1 + self.directed):
            prefetch(shifted(self.rows, 4 * (node + side * self.in_rows)))

    @Struct.method
    def prefetch_neighbors(self, node: int) -> None:
        """Start loading the node's lists."""
        for side in range(1 + self.directed):
            nodes = _list(self, node + side * self.in_rows)
            prefetch(nodes)
            prefetch(shifted(nodes, MATCH_WIDTH - 1))

    @Struct.method
    def has_edge(self, i: int, j: int) -> bool:
        """Whether there is a tie from `i` to `j`."""
        if self.words:
            return self.bits[i * self.words + (j >> 6)] >> np.uint64(j & 63) & _ONE != 0
        row, wanted = wide(i), wide(j)
        if _degree(self, row) > 16 and _degree(self, j + self.in_rows) < _degree(self, row):
            row, wanted = j + self.in_rows, wide(i)
        return _position(_list(self, row), _degree(self, row), wanted) >= 0

    @Struct.method
    def value(self, i: int, j: int) -> float:
        """In a valued network, the value of the tie from `i` to `j`, or 0 if there is none."""
        return self.values.get(wide(i), wide(j))

    @Struct.method
    def shared(self, i: int, j: int, i_side: int = OUT, j_side: int = OUT) -> int:
        """The number of nodes that are neighbours of both `i` and `j`."""
        first, second = i + i_side * self.in_rows, j + j_side * self.in_rows
        if not self.words:
            return _write_common_lists(self, first, second, self.found, 0)
        count = 0
        for word in range(self.words):
            count += popcount(
                self.bits[first * self.words + word] & self.bits[second * self.words + word]
            )
        return count

    @Struct.method
    def common(self, i: int, j: int, i_side: int = OUT, j_side: int = OUT) -> np.ndarray:
        """The nodes that are neighbours of both `i` and `j`, to read until the next call."""
        first, second = i + i_side * self.in_rows, j + j_side * self.in_rows
        target, pair = shifted(self.found, 1), (first << 31) + second + 1
        # A proposal and a statistic often ask about the same dyad.
        if pair != self.found_for:
            if self.words:
                self.found_count = _write_common_bits(self, first, second, target)
            else:
                self.found_count = _write_common_lists(self, first, second, target, 1)
            self.found_for = pair
        return view(target, self.found_count)

    @Struct.method
    def edge(self, index: int) -> tuple[int, int]:
        """The edge at `index` in ``range(edge_count)``."""
        return wide(self.edge_list[2 * index]), wide(self.edge_list[2 * index + 1])

    @Struct.method
    def add(self, i: int, j: int) -> None:
        """Add an absent edge, as the last of the edge list."""
        if self.listener_count:
            _notify(self, i, j, wide(1))
        if self.edge_count == self.edge_capacity:
            self.edge_capacity += self.edge_capacity // 2
            self.edge_list = resized(self.edge_list, 2 * self.edge_capacity)
        self.edge_list[2 * self.edge_count] = i
        self.edge_list[2 * self.edge_count + 1] = j
        self.edge_count += 1
        self.found_for = 0
        _link(self, i, j)
        _link(self, j + self.in_rows, i)

    @Struct.method
    def swap_edges(self, first: int, second: int) -> None:
        """Exchange two places of the edge list."""
        for end in range(2):
            a, b = 2 * first + end, 2 * second + end
            self.edge_list[a], self.edge_list[b] = self.edge_list[b], self.edge_list[a]

    @Struct.method
    def pop(self) -> tuple[int, int]:
        """Remove and return the last edge of the edge list."""
        i, j = self.edge(self.edge_count - 1)
        self.remove(i, j)
        return i, j

    @Struct.method
    def remove(self, i: int, j: int) -> None:
        """Remove an edge by its ends. That spoils the edge list until `space.relist`."""
        self.edge_count -= 1
        self.found_for = 0
        _unlink(self, i, j)
        _unlink(self, j + self.in_rows, i)
        if self.listener_count:
            _notify(self, i, j, wide(0))


class Listener(Pluggable):
    """Data about one graph, such as a part of it or counts on it."""

    def update(self, graph: Graph, i: int, j: int, added: int) -> None:
        """Follow `graph`, which lacks the edge (i, j): it is being `added`, or was removed."""

    @classmethod
    def signatures(cls) -> dict[str, Any]:
        return {"update": types.void(cls._numba_type_, Graph._numba_type_, *[types.int64] * 3)}


class _ValueKeeper(Listener):
    """The first listener of a valued graph. So binary graphs pay nothing for values."""

    def update(self, graph: Graph, i: int, j: int, added: int) -> None:
        if not added:
            graph.tie = graph.value(i, j)
        graph.values.put(i, j, graph.tie if added else 0.0)


def as_values(values: np.ndarray | None) -> np.ndarray | None:
    """Values in the one form that kernels are compiled for."""
    return None if values is None else np.require(values, float, ["C", "W"])


@subroutine
def _notify(graph: Graph, i: int, j: int, added: int) -> None:
    # A listener may read earlier ones, so those too must lack the edge when it is called.
    for turn in range(graph.listener_count):
        k = graph.listener_count - 1 - turn if added else turn
        _call(graph.listeners[2 * k], (graph.listeners[2 * k + 1], graph, wide(i), wide(j), added))


@helper
def _degree(graph: Graph, row: int) -> int:
    return wide(graph.rows[4 * row + _DEGREE])


@helper
def _list(graph: Graph, row: int) -> Ints:
    return shifted(graph.pool, graph.rows[4 * row + _START] * _BLOCK)


@helper
def _position(nodes: Ints, length: int, wanted: int) -> int:
    """Where `wanted` is among the nodes, or -1. It reads a little past their end."""
    start, found = 0, matches(nodes, wanted)
    while start + MATCH_WIDTH < length and found == 0:
        start += MATCH_WIDTH
        found = matches(shifted(nodes, start), wanted)
    position = start + lowest_bit(found)
    return position if (found != 0) & (position < length) else -1


@helper
def _nth_bit(bits: Words, words: int, index: int) -> int:
    word = seen = before = 0
    for each in range(words - 1):
        keep_scalar()
        seen += popcount(bits[each])
        word += seen <= index
        before = seen if seen <= index else before
    index -= before
    remaining, position = bits[word], 0
    for width in (32, 16, 8, 4, 2, 1):
        below = popcount((remaining >> np.uint64(position)) & np.uint64((1 << width) - 1))
        further = index >= below
        position += further * width
        index -= further * below
    return 64 * word + position


@helper
def _write_common_bits(graph: Graph, first: int, second: int, target: Ints) -> int:
    count = 0
    for word in range(graph.words):
        keep_scalar()
        both = graph.bits[first * graph.words + word] & graph.bits[second * graph.words + word]
        # Most words hold at most one, so take the first without a branch.
        target[count] = 64 * word + lowest_bit(both)
        count += both != 0
        both &= both - _ONE
        while both:
            keep_scalar()
            target[count] = 64 * word + lowest_bit(both)
            count += 1
            both &= both - _ONE
    return count


@subroutine
def _write_common_lists(graph: Graph, first: int, second: int, target: Ints, step: int) -> int:
    """Count what two rows share. With `step` 1 write it out; with 0 use only ``target[0]``."""
    if _degree(graph, first) > _degree(graph, second):
        first, second = second, first
    short, long, length = _list(graph, first), _list(graph, second), _degree(graph, second)
    count, few = 0, _degree(graph, first)
    if few <= 4 * WANTED_WIDTH:
        for start in range(0, length, MATCH_WIDTH):
            keep_scalar()
            found = matches_any(shifted(long, start), short, few)
            for skip in range(WANTED_WIDTH, few, WANTED_WIDTH):
                keep_scalar()
                found |= matches_any(shifted(long, start), shifted(short, skip), few - skip)
            found &= (1 << min(length - start, MATCH_WIDTH)) - 1
            count += 0 if step else popcount(found)
            while step and found:
                keep_scalar()
                target[count] = long[start + lowest_bit(found)]
                count += 1
                found &= found - 1
    else:
        for index in range(few):
            keep_scalar()
            graph.seen[short[index]] = 1
        for index in range(length):
            keep_scalar()
            target[count * step] = long[index]
            count += graph.seen[long[index]]
        for index in range(few):
            keep_scalar()
            graph.seen[short[index]] = 0
    return count


@helper
def _link(graph: Graph, row: int, node: int) -> None:
    degree = _degree(graph, row)
    if graph.words:
        graph.bits[row * graph.words + (node >> 6)] |= _ONE << np.uint64(node & 63)
    else:
        if degree == graph.rows[4 * row + _CAPACITY]:
            _move_to_larger_list(graph, row)
        _list(graph, row)[degree] = node
    graph.rows[4 * row + _DEGREE] = degree + 1


@helper
def _unlink(graph: Graph, row: int, node: int) -> None:
    last = _degree(graph, row) - 1
    if graph.words:
        graph.bits[row * graph.words + (node >> 6)] ^= _ONE << np.uint64(node & 63)
    else:
        nodes = _list(graph, row)
        nodes[_position(nodes, last + 1, node)] = nodes[last]
    graph.rows[4 * row + _DEGREE] = last


@subroutine
def _move_to_larger_list(graph: Graph, row: int) -> None:
    capacity = 2 * graph.rows[4 * row + _CAPACITY]
    if graph.pool_used + capacity > graph.pool_size:
        graph.pool_size = 2 * (graph.pool_used + capacity)
        graph.pool = resized(graph.pool, graph.pool_size + MATCH_WIDTH)
    old = _list(graph, row)
    for index in range(_degree(graph, row)):
        graph.pool[graph.pool_used + index] = old[index]
    graph.rows[4 * row + _START] = graph.pool_used // _BLOCK
    graph.rows[4 * row + _CAPACITY] = capacity
    graph.pool_used += capacity


@compiled
def _allocate(graph: Graph) -> None:
    graph.pool_size = graph.pool_used
    graph.pool = resized(graph.pool, graph.pool_size + MATCH_WIDTH)
    graph.edge_list = resized(graph.edge_list, 2 * graph.edge_capacity)


@compiled
def _write_values(graph: Graph, dyads: np.ndarray, values: np.ndarray) -> None:
    for index in range(len(dyads)):
        values[index] = graph.value(dyads[index, 0], dyads[index, 1])


@compiled
def _set_all(graph: Graph, edges: np.ndarray, values: np.ndarray | None, present: bool) -> None:
    for index in range(len(edges)):
        i, j = wide(edges[index, 0]), wide(edges[index, 1])
        if values is not None:
            graph.tie = values[index]
        graph.add(i, j) if present else graph.remove(i, j)


@compiled
def _write_edges(graph: Graph, edges: np.ndarray) -> None:
    count = 0
    for i in range(graph.n):
        for j in graph.neighbors(i):
            if graph.directed or i < j:
                edges[count, 0], edges[count, 1] = i, j
                count += 1


@compiled
def _copy_lists(graph: Graph, flat: np.ndarray, inward: bool) -> None:
    done = 0
    for row in range(graph.n + graph.in_rows):
        nodes = _list(graph, row)
        for index in range(_degree(graph, row)):
            if inward:
                nodes[index] = flat[done]
            else:
                flat[done] = nodes[index]
            done += 1
