"""A weighted mixture of proposals, and the choice of its weights."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from ergm.network.graph import Graph
from ergm.runtime import threads
from ergm.runtime.compiling import Floats, Longs, Struct, compiled, helper
from ergm.runtime.compiling.machine import keep_scalar, pointer_to
from ergm.runtime.streams import Random
from ergm.samplers.toggling.graph_chain import GraphChain
from ergm.samplers.toggling.proposals import Births, call_draw, call_probability
from ergm.statistics.terms import Changes

# A proposal is worth its time only if it makes the edges this much likelier, in log units.
_LEAST_GAIN = 0.08
_VOICE_OF_STATISTICS = 0.1
_LEAST_FIRST_WEIGHT = 0.1
_LEAST_SURVEYED, _MOST_SURVEYED = 250, 2000


class Mixture(Struct):
    """Several `Births`, called by address."""

    count: int
    weights: Floats
    draws: Longs
    probabilities: Longs
    data: Longs

    @classmethod
    def of(cls, births: Sequence[Births], weights: np.ndarray) -> Self:
        """The mixture of those `births` that have weight."""
        used = [each for each, weight in zip(births, weights) if weight > 0]
        return cls(
            count=len(used),
            weights=weights[weights > 0] / weights.sum(),
            draws=[type(each).addresses()["draw"] for each in used],
            probabilities=[type(each).addresses()["probability"] for each in used],
            data=[each._address_ for each in used],
        )


@helper
def choose(mixture: Mixture, random: Random) -> int:
    """The number of a proposal, by the weights."""
    level, chosen = random.uniform(), 0
    for k in range(mixture.count - 1):
        keep_scalar()
        level -= mixture.weights[k]
        chosen += level >= 0
    return chosen


@helper
def draw(mixture: Mixture, graph: Graph, random: Random) -> tuple[int, int]:
    """A dyad to add."""
    return draw_from(mixture, choose(mixture, random), graph, random)


@helper
def draw_from(mixture: Mixture, k: int, graph: Graph, random: Random) -> tuple[int, int]:
    """A dyad from the proposal with this number."""
    return call_draw(mixture.draws[k], (mixture.data[k], graph, random))


@helper
def probability(mixture: Mixture, graph: Graph, i: int, j: int) -> float:
    """The probability that `draw` gives the absent dyad (i, j), by whichever proposal."""
    total = 0.0
    for k in range(mixture.count):
        total += mixture.weights[k] * _probability_under(mixture, k, graph, i, j)
    return total


@helper
def _probability_under(mixture: Mixture, k: int, graph: Graph, i: int, j: int) -> float:
    return call_probability(mixture.probabilities[k], (mixture.data[k], graph, i, j))


@compiled
def survey(
    mixture: Mixture, changes: Changes, graph: Graph, random: Random, table: np.ndarray
) -> None:
    """For random free edges, write how likely each proposal is to add them, then their changes."""
    for row in range(len(table)):
        graph.swap_edges(graph.fixed_count + random.below(graph.free_count()), graph.edge_count - 1)
        i, j = graph.pop()
        for k in range(mixture.count):
            table[row, k] = _probability_under(mixture, k, graph, i, j)
        changes.write(graph, i, j, pointer_to(table[row, mixture.count :]))
        graph.add(i, j)


def surveyed_weights(chain: GraphChain, births: Sequence[Births]) -> np.ndarray | None:
    """The `best_weights` for the chain's edges, or None if it has too few."""
    count, even = len(births), Mixture.of(births, np.ones(len(births)))
    tables: list[np.ndarray] = []
    # One small graph says little, so look at several.
    for _ in range(min(8, 1 + _LEAST_SURVEYED // (chain.graph.free_count() + 1))):
        if tables:
            chain.trace(1, 2)
        rows = min(chain.graph.free_count(), _MOST_SURVEYED)
        tables.append(table := np.empty((rows, count + chain.changes.size)))
        threads.check_stop()
        survey(even, chain.changes, chain.graph, chain.random, table)
    if len(table := np.concatenate(tables)) < 20:
        return None
    dependent = ~chain.model.terms.independent_columns[chain.running.columns]
    return best_weights(table[:, :count], table[:, count:][:, dependent])


def best_weights(table: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """The weights under which the surveyed edges are likeliest, zero for idle proposals.

    The ideal proposal adds each dyad at the rate at which the model wants it back. A statistic
    that rests on few edges would then mix slowly, so an edge also counts by its part in the
    `changes`. The first proposal always stays, since it is the one that reaches every dyad.
    """
    parts = np.square(changes[:, changes.any(axis=0)])
    voices = np.full(len(table), 1 / len(table))
    if parts.size:
        voices += _VOICE_OF_STATISTICS * ((parts / parts.sum(axis=0)).mean(axis=1) - voices)
    used = np.ones(table.shape[1], bool)
    weights, score = _maximize(table, voices, used)
    for k in 1 + np.argsort(weights[1:]):
        used[k] = False
        fewer, fewer_score = _maximize(table, voices, used)
        if fewer_score > score - _LEAST_GAIN:
            weights, score = fewer, fewer_score
        else:
            used[k] = True
    weights[0] = max(weights[0], _LEAST_FIRST_WEIGHT)
    return weights / weights.sum()


def _maximize(table: np.ndarray, voices: np.ndarray, used: np.ndarray) -> tuple[np.ndarray, float]:
    weights = used / used.sum()
    for _ in range(8 if used.sum() > 1 else 0):
        weights *= (voices / (table @ weights)) @ table
    return weights, float(voices @ np.log(table @ weights))
