"""The design of a network with too many dyads to visit: every tie, and a sample of the rest.

A uniform sample would hold almost none of the dyads that close a triangle or return a tie. So
the others are drawn as `Metropolis` would propose them, and weighted back.
"""

import numpy as np

from ergm.models.base import ERGM
from ergm.models.design import Design, sample_of_dyads
from ergm.models.valued.design import ValuedDesign
from ergm.network.compact import CompactGraph
from ergm.network.compiled_space import Space
from ergm.network.graph import Graph
from ergm.numerics import distinct_rows
from ergm.runtime.compiling import compiled
from ergm.runtime.streams import Random
from ergm.samplers.toggling.mixture import Mixture, draw, probability
from ergm.samplers.toggling.proposals import Stratified, proposals_for

_DRAWS_PER_EDGE = 3
_LEAST_DRAWS, _MOST_DRAWS = 50_000, 2_000_000
_LEAST_VALUED_DRAWS, _MOST_VALUED_TIES = 2000, 20_000


def case_control_design(model: ERGM, edges: np.ndarray, rng: np.random.Generator) -> Design:
    """The design of the graph with these edges. Its totals are unbiased."""
    count = int(np.clip(_DRAWS_PER_EDGE * len(edges), _LEAST_DRAWS, _MOST_DRAWS))
    graph, ties = Graph.holding(model.network, edges), edges[model.space.is_free(edges)]
    others, weights = _absent_dyads(model, graph, count, rng)
    rows = model.terms.change_statistics(graph, np.concatenate([ties, others]))
    first, places = distinct_rows(rows)
    tie_counts = 1.0 * np.bincount(places[: len(ties)], minlength=len(first))
    gaps = np.bincount(places[len(ties) :], weights, len(first))
    return Design(rows[first], tie_counts, tie_counts + gaps)


def valued_case_control_design(
    model: ERGM, graph: CompactGraph, rng: np.random.Generator
) -> ValuedDesign:
    """The same for valued ties. Each dyad costs far more, so there are fewer, even of the ties."""
    ties, _, totals = sample_of_dyads(model.space, graph, _MOST_VALUED_TIES, rng)
    count = len(ties.edges())
    others, weights = _absent_dyads(
        model, Graph.holding(model.network, graph), count + _LEAST_VALUED_DRAWS, rng
    )
    return ValuedDesign.weighted(
        model.terms, graph, ties, others, np.append(totals[:count], weights)
    )


def _absent_dyads(
    model: ERGM, graph: Graph, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Up to `count` free dyads without a tie, and for how many each stands."""
    space = model.space
    births = [proposal.bind(model) for proposal in (*proposals_for(model), Stratified())]
    mixture = Mixture.of(births, np.array([3.0] + [1.0] * (len(births) - 1)))
    others, chances = np.zeros((count, 2), np.int32), np.zeros(count)
    graph.run(_draw_absent, mixture, graph, space.compiled, Random.seeded_by(rng), others, chances)
    return others[chances > 0], 1 / (count * chances[chances > 0])


@compiled
def _draw_absent(
    mixture: Mixture,
    graph: Graph,
    space: Space,
    random: Random,
    dyads: np.ndarray,
    chances: np.ndarray,
) -> None:
    """Draw dyads, with their probabilities. Those that cannot be added keep a zero."""
    for row in range(len(dyads)):
        i, j = draw(mixture, graph, random)
        i, j = space.orient(i, j)
        if space.frees(i, j) and not graph.has_edge(i, j) and space.has_room(graph, i, j):
            dyads[row, 0], dyads[row, 1], chances[row] = i, j, probability(mixture, graph, i, j)
