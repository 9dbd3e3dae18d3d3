"""Moves of several edges at once, for spaces with bounded or fixed degrees.

A move takes k random edges and passes each head on to the next edge's tail, which keeps
every degree. Ends whose degrees may vary are sometimes drawn afresh, and where the number of
edges may vary one more edge is sometimes added or removed.

Two graphs of a space differ by trails whose dyads are in turn present and absent. Short ones
join them all, unless some dyads are fixed. For those spaces, `trails` finds longer ones.
"""

from typing import Self

import numpy as np

from ergm.network.compiled_space import Space
from ergm.network.graph import Graph
from ergm.network.space import SampleSpace
from ergm.runtime.compiling import Ints, Longs, Struct, helper
from ergm.runtime.compiling.machine import high_product, shifted, wide
from ergm.runtime.streams import Random

#: The most edges that one move passes round.
MAX_EDGES = 32
MAX_TOGGLES = 2 * MAX_EDGES + 1

_LONGER = 0.2
_RESIZING = 0.1


class Rewiring(Struct):
    """The nodes that may be drawn as new tails and heads. None may where all are fixed."""

    tail_count: int
    tails: Ints
    head_count: int
    heads: Ints
    resizes: int
    #: The ends of the edges that the move takes.
    taken: Longs

    @classmethod
    def of(cls, space: SampleSpace) -> Self:
        """The moves that suit `space`."""
        tails, heads = space.movable_ends
        return cls(
            tail_count=len(tails),
            tails=tails,
            head_count=len(heads),
            heads=heads,
            resizes=not space.has_one_size,
            taken=np.empty(2 * MAX_EDGES, np.int64),
        )


@helper
def _maybe_redrawn(node: int, nodes: Ints, count: int, chance: float, random: Random) -> int:
    return wide(nodes[random.below(count)]) if count and random.uniform() < chance else node


@helper
def plan_swap(graph: Graph, space: Space, random: Random, added: Longs) -> bool:
    """As `plan`, for the commonest move: two edges trade heads. Says whether they can.

    Most cannot, so this finds that out with one random word and one branch.
    """
    free, word, last = graph.free_count(), random.word(), graph.edge_count - 1
    if free < 2:
        return False
    first, second = high_product(word, free), high_product(word * np.uint64(free), free - 1)
    second += second >= first
    turn = wide(word & np.uint64(1)) & (1 - (space.directed | space.two_mode))
    (a, b), ends = graph.edge(last - first), shifted(graph.edge_list, 2 * (last - second))
    c, d = wide(ends[turn]), wide(ends[1 - turn])
    (i, j), (k, m) = space.orient(a, d), space.orient(c, b)
    if (a == d) | (c == b) | graph.has_edge(i, j) | graph.has_edge(k, m):
        return False
    added[0], added[1], added[2], added[3] = i, j, k, m
    graph.swap_edges(last - first, last)
    graph.swap_edges(last - (second if second else first), last - 1)
    return space.frees(i, j) and space.frees(k, m)


@helper
def plan(
    rewiring: Rewiring, graph: Graph, space: Space, random: Random, added: Longs
) -> tuple[int, int, float]:
    """Put the edges to remove last in the edge list, and write those to add to `added`.

    Returns how many to remove and to add, and the Hastings ratio.
    """
    free, sides = graph.free_count(), (rewiring.tail_count > 0) + (rewiring.head_count > 0)
    k = 2 if sides == 0 or random.uniform() < _LONGER else 1
    while k < MAX_EDGES and random.uniform() < _LONGER:
        k += 1
    resize = random.uniform() if rewiring.resizes else 1.0
    grows, shrinks = resize < _RESIZING, _RESIZING <= resize < 2 * _RESIZING
    if k + shrinks > free:
        return 0, 0, 0.0
    either_way = not (space.directed or space.two_mode)
    for t in range(k + shrinks):
        last = graph.edge_count - 1 - t
        graph.swap_edges(last - random.below(free - t), last)
        if t < k:
            turn = random.below(2) if either_way else 0
            rewiring.taken[2 * t + turn], rewiring.taken[2 * t + 1 - turn] = graph.edge(last)
    for t in range(k + grows):
        chance = 1.0 if t == k else 1 / sides if k == 1 else 0.25 / k
        tail, head = rewiring.taken[2 * ((t + 1) % k)], rewiring.taken[2 * (t % k) + 1]
        i, j = space.orient(
            _maybe_redrawn(tail, rewiring.tails, rewiring.tail_count, chance, random),
            _maybe_redrawn(head, rewiring.heads, rewiring.head_count, chance, random),
        )
        if not space.frees(i, j) or graph.has_edge(i, j):
            return 0, 0, 0.0
        added[2 * t], added[2 * t + 1] = i, j
    dyads = rewiring.tail_count * rewiring.head_count / (1 + either_way)
    return k + shrinks, k + grows, dyads / (free + 1) if grows else free / dyads if shrinks else 1.0
