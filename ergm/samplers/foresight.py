"""Fetching from memory what the next moves will read.

In a large graph a move spends most of its time waiting for one cache miss after another. So
births and deaths each get a random stream of their own, which is rehearsed a block ahead: the
misses of a whole block then overlap. A rehearsal changes nothing, so a wrong guess only costs time.
"""

from collections.abc import Iterable
from typing import Self

import numpy as np

from ergm.compiling import Longs, Struct, helper, isolated, subroutine
from ergm.compiling.machine import prefetch, shifted, wide
from ergm.network.graph import Graph
from ergm.samplers.mixture import Mixture, choose, draw
from ergm.samplers.proposals import random_end
from ergm.samplers.rota import Rota
from ergm.streams import Random

#: A graph with fewer edges stays in the processor's cache.
LEAST_EDGES = 50_000
_BLOCK = 32


class _Stream(Struct):
    """Seeds for one kind of move, of which the next `rehearsed` have been looked at."""

    seeds: Random
    rehearsed: int


class Foresight(Struct):
    """The streams, and the arrays with an entry for each node that moves will read."""

    active: int
    births: _Stream
    deaths: _Stream
    move: Random
    table_count: int
    tables: Longs
    strides: Longs
    nodes: Longs

    @classmethod
    def of(cls, n: int, readers: Iterable[Struct], random: Random) -> Self:
        """Streams that branch off from `random`, for moves that call on `readers`."""
        tables = [array for each in readers for array in each.arrays() if len(array) == n]
        births, deaths = (_Stream(seeds=random.branch(k)) for k in range(2))
        return cls(
            births=births,
            deaths=deaths,
            move=Random(),
            table_count=len(tables),
            tables=[table.ctypes.data for table in tables],
            strides=[table.itemsize for table in tables],
            nodes=isolated(2 * _BLOCK, np.int64),
        )


@helper
def for_death(foresight: Foresight, graph: Graph, fixed: int, rota: Rota, random: Random) -> Random:
    """The stream from which to pick an edge, past the first `fixed`, by `Rota.pick`."""
    if not foresight.active:
        return random
    if not foresight.deaths.rehearsed:
        _rehearse_deaths(foresight, graph, fixed, rota)
    foresight.deaths.rehearsed -= 1
    return _next_move(foresight, foresight.deaths)


@helper
def for_birth(foresight: Foresight, graph: Graph, mixture: Mixture, random: Random) -> Random:
    """The stream from which to `draw` a dyad."""
    if not foresight.active:
        return random
    if not foresight.births.rehearsed:
        _rehearse_births(foresight, graph, mixture)
    foresight.births.rehearsed -= 1
    return _next_move(foresight, foresight.births)


@helper
def _next_move(foresight: Foresight, stream: _Stream) -> Random:
    foresight.move.counter = wide(stream.seeds.word())
    return foresight.move


@subroutine
def _rehearse_deaths(foresight: Foresight, graph: Graph, fixed: int, rota: Rota) -> None:
    stream, start = foresight.deaths, foresight.deaths.seeds.counter
    for k in range(_BLOCK):
        index = fixed + rota.pick(graph.edge_count - fixed, _next_move(foresight, stream), k)
        foresight.nodes[2 * k], foresight.nodes[2 * k + 1] = 2 * index, 2 * index + 1
    _fetch_ends(foresight, graph, wide(2 * _BLOCK))
    stream.seeds.counter, stream.rehearsed = start, _BLOCK


@subroutine
def _rehearse_births(foresight: Foresight, graph: Graph, mixture: Mixture) -> None:
    stream, start, count = foresight.births, foresight.births.seeds.counter, 0
    for _ in range(_BLOCK if mixture.count > 1 and graph.edge_count else 0):
        random = _next_move(foresight, stream)
        # All proposals but the first set out from a random edge.
        from_edge = choose(mixture, random) > 0
        foresight.nodes[count] = end = random_end(graph, random)
        foresight.nodes[count + 1] = end ^ 1
        count += 2 * from_edge
    _fetch_ends(foresight, graph, count)
    stream.seeds.counter = start
    for k in range(_BLOCK):
        dyad = draw(mixture, graph, _next_move(foresight, stream))
        foresight.nodes[2 * k], foresight.nodes[2 * k + 1] = dyad
    _fetch_nodes(foresight, graph, wide(2 * _BLOCK))
    stream.seeds.counter, stream.rehearsed = start, _BLOCK


@helper
def _fetch_ends(foresight: Foresight, graph: Graph, count: int) -> None:
    """As `_fetch_nodes`, where `nodes` holds places in the edge list."""
    for k in range(count):
        prefetch(shifted(graph.edge_list, foresight.nodes[k]))
    for k in range(count):
        foresight.nodes[k] = graph.edge_list[foresight.nodes[k]]
    _fetch_nodes(foresight, graph, count)


@subroutine
def _fetch_nodes(foresight: Foresight, graph: Graph, count: int) -> None:
    for k in range(count):
        graph.prefetch_degree(foresight.nodes[k])
    for table in range(foresight.table_count):
        for k in range(count):
            prefetch(foresight.tables[table] + foresight.strides[table] * foresight.nodes[k])
    for k in range(count):
        graph.prefetch_neighbors(foresight.nodes[k])
