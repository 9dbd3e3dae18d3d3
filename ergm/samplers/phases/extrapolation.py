"""The mean statistics of random graphs too large to build, from small ones.

The slope of a mean in the density is the sum of the dyads' mean changes. So those are measured on
some of the nodes at several densities, scaled up by a power of the size, and integrated.
"""

import math
from typing import NamedTuple

import numpy as np

from ergm.models.base import ERGM
from ergm.network.graph import Graph

_STEPS = 400
_FIRST_PROBES = 32


class Resolution(NamedTuple):
    """How many nodes to try at most, at which densities, and how many ties to try in each graph."""

    size: int
    densities: tuple[float, ...]
    probes: int


ROUGH = Resolution(64, (1 / 16, 1 / 8, 3 / 16, 0.3, 0.5, 0.75, 1.0), 32)
CLOSE = Resolution(256, (*np.arange(1, 8) / 64, *np.arange(4, 8) / 32, *np.arange(2, 9) / 8), 1024)


def statistics_per_dyad(
    model: ERGM,
    nodes: np.ndarray,
    densities: np.ndarray,
    resolution: Resolution,
    rng: np.random.Generator,
) -> np.ndarray:
    """For each density, what a random graph on `nodes` adds to the statistics, over its dyads."""
    space, terms, order = model.space, model.terms, rng.permutation(len(nodes))
    chosen = np.sort(nodes[order[: resolution.size]])
    grid, dependent = np.array(resolution.densities), ~terms.independent_columns

    graph, ranks = Graph.empty(model.network, space.fixed_edges[:0]), np.argsort(order)

    def by_size(density: float) -> list[np.ndarray]:
        """The mean changes of the same ties as the graph grows to a quarter, a half and all."""
        edges = space.random_dyads(density, rng, chosen)
        places = np.searchsorted(
            [resolution.size // 4, resolution.size // 2],
            ranks[np.searchsorted(nodes, edges)].max(axis=1),
            "right",
        )
        probes = (
            rng.choice(edges[places == 0], resolution.probes) if (places == 0).any() else edges[:0]
        )
        for count in _FIRST_PROBES, resolution.probes:
            rows = []
            for place in range(3):
                graph.extend(edges[places == place])
                rows.append(terms.change_statistics(graph, probes[:count]) * dependent)
            graph.discard(edges)
            means = [each.sum(axis=0) / max(len(each), 1) for each in rows]
            # In a dense graph, costly changes are mostly alike.
            if count >= len(probes) or (rows[-1].std(axis=0) <= 0.1 * (0.1 + abs(means[-1]))).all():
                break
        return means

    # What a tie changes by itself may depend on all the other nodes, as in a triad census.
    clique = space.random_dyads(1.0, rng, chosen)
    alone = (
        terms.change_statistics(graph, clique[:: 1 + len(clique) // 2000]).mean(axis=0)
        if len(clique)
        else np.zeros(len(terms))
    )
    small, medium, large = (np.swapaxes(list(map(by_size, grid)), 0, 1) - alone) * dependent
    rises = [np.linalg.norm(gap[grid >= 0.5], axis=0) for gap in (large - medium, medium - small)]
    grows = (power := _power(*rises)) > 0
    further = (((len(nodes) - 2) / (resolution.size - 2)) ** power - 1) / (1 - 0.5**power).clip(0.1)
    rising = _integrals(grid, large + further * (large - medium), densities, 1)
    # Effects that do not grow with the size, such as that of mutual, are linear in the density.
    p, full, gaps = densities[:, None], large[-1], (1 - grid) * (grid > 0.3)
    slope = gaps @ (full - large) / (gaps @ gaps)
    level = p * (full - slope * (1 - p / 2))
    # The rest of them follows the number of partners that pairs have, which fewer nodes reach at
    # a higher density. Counts over all pairs, as in gwdsp, keep what it adds; others spread it.
    rest, equal = (
        large - full + slope * (1 - grid[:, None]),
        p * math.sqrt(len(nodes) / resolution.size),
    )
    sums = _integrals(grid, rest, np.append(equal.clip(max=1), 1), 0)
    over_pairs = np.abs(sums[-1]) > 0.5 + 0.3 * np.abs(alone + full - slope / 2)
    level += np.where(over_pairs, sums[:-1], (sums[:-1] - sums[-1] * equal.clip(max=1)) * p / equal)
    return p * alone + np.where(grows, rising, level)


def _power(larger: np.ndarray, smaller: np.ndarray) -> np.ndarray:
    """The power of 2, to the nearest half, by which the values differ."""
    ratios = np.divide(larger, smaller, np.ones(len(larger)), where=smaller * larger > 0)
    return np.round(2 * np.log2(ratios)).clip(0) / 2


def _integrals(grid: np.ndarray, values: np.ndarray, ends: np.ndarray, least: int) -> np.ndarray:
    """The integral of each column up to each of `ends`. Near 0 it is a power, at `least` this."""
    powers = np.round(_power(values[1], values[0])).clip(least)
    fine = np.union1d(np.linspace(0, 1, _STEPS), ends)
    columns = []
    for column, power in zip(values.T, powers):
        factors = np.interp((fine[1:] + fine[:-1]) / 2, grid, column / grid**power)
        sums = np.cumsum(factors * np.diff(fine ** (power + 1))) / (power + 1)
        columns.append(np.interp(ends, fine[1:], sums))
    return np.transpose(columns)
