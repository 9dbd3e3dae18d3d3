"""Moves of any length, for spaces that `SampleSpace.needs_trails`.

A move walks from node to node, in turn adding and removing a free dyad, until the graph is back in
the space. If only the number of edges is still wrong, it jumps to any other dyad. The reverse walk
passes through the same graphs and has as many choices in each, so the proposal is symmetric. Any
two graphs of a space differ by such trails (Rao, Jana and Bandyopadhyay, 1996).

A row is a node with one side: in a directed graph, rows from n on are heads.
"""

from typing import Self

import numpy as np

from ergm.network.compact import EdgeList
from ergm.network.compiled_space import Space, relist
from ergm.network.graph import Graph
from ergm.network.space import SampleSpace
from ergm.runtime.compiling import Longs, Struct, helper, subroutine
from ergm.runtime.compiling.machine import wide
from ergm.samplers.toggling.graph_chain import ChainState
from ergm.samplers.toggling.long_moves import settle, toggle

# With more free dyads for each node, a walk finds them by trial, and is seldom needed.
_MOST_LISTED_PER_NODE = 50
_PROPOSALS_PER_TRAIL = {True: 32, False: 512}
# A walk may pass l toggles with a chance of this over l, so that long ones cost little on average.
_TYPICAL_LENGTH = 6


def movable_dyads(space: SampleSpace) -> np.ndarray | None:
    """The free dyads less some that no graph of the space changes, or None if they are many."""
    network = space.network
    if space.only is None and space.free_count > _MOST_LISTED_PER_NODE * network.n:
        return None
    dyads, degrees = space.free_dyads(), EdgeList(network, network.edges).degrees()
    full, spent = (np.ravel(degrees == bound) for bound in (space.upper, space.lower))
    for _ in range(20):
        rows = dyads + np.array([0, network.n * network.directed])
        tied = network.among(dyads, network.edges)
        ties, gaps = (np.bincount(rows[x].ravel(), minlength=len(full)) for x in (tied, ~tied))
        if not (pinned := (full & (ties == 0) | spent & (gaps == 0))[rows].any(axis=1)).any():
            break
        dyads = dyads[~pinned]
    return dyads


class Trails(Struct):
    """The dyads on which to walk, and the toggles of the walk in hand."""

    per_sweep: int
    #: If `listed`: row * n + partner for both ends of each dyad, and where each row's begin.
    listed: int
    end_count: int
    ends: Longs
    starts: Longs
    keeps_edge_count: int
    longest: int
    path: Longs

    @classmethod
    def of(cls, space: SampleSpace) -> Self:
        """The trails of `space`, which has none unless it needs them."""
        if not space.needs_trails:
            return cls()
        n, directed = space.network.n, space.network.directed
        rows, dyads = n + n * directed, movable_dyads(space)
        # A shortest trail meets no row more than twice, and a move may need two trails.
        trails = cls(longest=4 * rows, path=np.empty(8 * rows, np.int64), end_count=rows * n)
        trails.keeps_edge_count = space.keeps_edge_count
        if dyads is not None:
            tails, heads = dyads.astype(np.int64).T
            trails.ends = np.sort(np.append(tails * n + heads, (heads + n * directed) * n + tails))
            trails.starts = np.searchsorted(trails.ends, n * np.arange(rows + 1))
            trails.listed, trails.end_count = True, len(trails.ends)
        return trails

    def fit(self, proposals: int) -> None:
        """Suit a sweep of this many other proposals."""
        rate = _PROPOSALS_PER_TRAIL[bool(self.listed)]
        self.per_sweep = 2 + proposals // rate if self.end_count else 0


@subroutine
def follow_trails(trails: Trails, chain: ChainState) -> None:
    """Make a sweep's walks, and keep or undo each."""
    for _ in range(trails.per_sweep):
        length, arrived = _walk(trails, chain)
        settle(chain, trails.path, length, arrived)
    relist(chain.graph, chain.space)


@helper
def _walk(trails: Trails, chain: ChainState) -> tuple[int, bool]:
    """Toggle along a trail. Returns its length, and whether it ended."""
    graph, space, random = chain.graph, chain.space, chain.random
    size = graph.edge_count
    first = row = back = -1
    adding, jumps = False, True
    for step in range(wide(min(_TYPICAL_LENGTH / random.uniform(), trails.longest))):
        # Each try is uniform over candidates that the reverse walk has too.
        if jumps:
            low, count = 0, trails.end_count
        elif trails.listed:
            low, count = trails.starts[row], trails.starts[row + 1] - trails.starts[row]
        else:
            low, count = row * graph.n, graph.n if adding else graph.degree(row)
        found, i, j, partner = False, 0, 0, 0
        for _ in range(4 * count if step else 1):
            end = low + random.below(count)
            row, partner = divmod(trails.ends[end] if trails.listed else end, graph.n)
            if not (trails.listed or jumps or adding):
                partner = graph.neighbor(row, partner)
            i, j = space.orient(row, partner) if row < graph.n else (partner, row - graph.n)
            if space.frees(i, j) and (jumps or partner != back):
                adding = adding if step else not graph.has_edge(i, j)
                found = graph.has_edge(i, j) != adding
                if found:
                    break
        if not found or graph.halted():
            return step, False
        toggle(chain, trails.path, step, i, j, adding)
        first, back = row if jumps else first, row % graph.n
        row, adding = partner + graph.in_rows * (row < graph.n), not adding
        jumps = _is_within(space, graph, first) and _is_within(space, graph, row)
        if jumps and (graph.edge_count == size or not trails.keeps_edge_count):
            return step + 1, True
    return step + 1, False


@helper
def _is_within(space: Space, graph: Graph, row: int) -> bool:
    too_few = space.has_lower != 0 and graph.degree(row) < space.lower[row]
    return not (too_few or (space.has_upper != 0 and graph.degree(row) > space.upper[row]))
