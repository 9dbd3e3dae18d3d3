"""Two nodes exchange their degrees, which keeps the distribution but not who has which.

The node with more ties hands over the difference, chosen among those that the other lacks. The
reverse move has as many to choose from. With rewirings, which keep each degree, this joins all
graphs of one distribution, even where it has gaps.
"""

from typing import Self

import numpy as np

from ergm.network.compiled_space import relist
from ergm.network.graph import OUT
from ergm.network.space import SampleSpace
from ergm.runtime.compiling import Longs, Struct, helper, subroutine
from ergm.runtime.compiling.machine import wide
from ergm.samplers.toggling.graph_chain import ChainState
from ergm.samplers.toggling.long_moves import settle, toggle

# A difference of d is tried with a chance of this over d, so that large ones cost little.
_TYPICAL_DIFFERENCE = 2


class DegreeExchanges(Struct):
    """The sides on which to exchange, and room for the move in hand."""

    per_sweep: int
    first_side: int
    side_count: int
    partners: Longs
    path: Longs

    @classmethod
    def of(cls, space: SampleSpace) -> Self:
        """The exchanges of `space`, which has none unless it keeps a distribution."""
        if space.distributions is None:
            return cls()
        sides, room = space.distributions.sides, np.empty((5, space.network.n), np.int64)
        return cls(first_side=sides[0], side_count=len(sides), partners=room[0], path=room[1:])

    def fit(self, proposals: int) -> None:
        """Suit a sweep of this many other proposals."""
        self.per_sweep = proposals if self.side_count else 0


@subroutine
def exchange_degrees(exchanges: DegreeExchanges, chain: ChainState) -> None:
    """Make a sweep's exchanges, and keep or undo each."""
    graph, space, random = chain.graph, chain.space, chain.random
    for _ in range(exchanges.per_sweep):
        side = exchanges.first_side + random.below(exchanges.side_count)
        one, other = random.below(graph.n), random.below(graph.n)
        gap = graph.degree(one, side) - graph.degree(other, side)
        alike = not space.two_mode or space.modes[one] == space.modes[other]
        if gap and alike and abs(gap) * random.uniform() < _TYPICAL_DIFFERENCE:
            giver, taker = (one, other) if gap > 0 else (other, one)
            is_valid = _hand_over(exchanges, chain, giver, taker, side, abs(gap))
            settle(chain, exchanges.path, 2 * abs(gap), is_valid)
    relist(graph, space)


@helper
def _hand_over(
    exchanges: DegreeExchanges, chain: ChainState, giver: int, taker: int, side: int, count: int
) -> bool:
    """Says whether the graph is still in the space."""
    graph, partners, found = chain.graph, exchanges.partners, 0
    # A tie between the two is handed over by turning it round.
    for partner in graph.neighbors(giver, side):
        i, j = _dyad(chain, taker, giver if partner == taker else wide(partner), side)
        partners[found] = partner
        found += not graph.has_edge(i, j)
    is_valid = True
    for k in range(count):
        place = k + chain.random.below(found - k)
        partner, partners[place] = partners[place], partners[k]
        if partner == taker and exchanges.side_count == 2:
            is_valid = graph.degree(taker, 1 - side) == graph.degree(giver, 1 - side) + 1
        for step in range(2):
            node, far = (
                (taker, giver if partner == taker else partner) if step else (giver, partner)
            )
            i, j = _dyad(chain, node, far, side)
            toggle(chain, exchanges.path, 2 * k + step, i, j, step == 1)
    return is_valid


@helper
def _dyad(chain: ChainState, node: int, partner: int, side: int) -> tuple[int, int]:
    return chain.space.orient(node, partner) if side == OUT else (partner, node)
