"""Testing draws against a model's exact law, over whole graphs."""

from functools import lru_cache

import numpy as np
from scipy import stats

import ergm

#: Right samplers pass this level, and wrong targets must fall below it.
LEVEL = 1e-5


@lru_cache(1)
def _edge_lists(draws):
    return [graph.edges() for graph in draws.compact_graphs]


def indices(law, draws):
    """For each draw, its place among the graphs of `law`."""
    network = law.model.network
    bits = np.zeros((network.n, network.n), np.int64)
    bits[tuple(law.dyads.T)] = 1 << np.arange(len(law.dyads))
    edge_lists = _edge_lists(draws)
    sizes = np.array([len(edges) for edges in edge_lists])
    owners = np.repeat(np.arange(len(sizes)), sizes)
    codes = np.bincount(owners, bits[tuple(np.concatenate(edge_lists).T)], len(sizes)).astype(int)
    found = np.searchsorted(law.codes, codes).clip(max=len(law.codes) - 1)
    assert (law.codes[found] == codes).all(), "a draw lies outside the space"
    assert (sizes - np.bitwise_count(codes) == len(law.model.space.fixed_edges)).all()
    return found


def p_value(draws, model=None):
    """How well the draws fit `model`: a chi-square over graphs, and a z for each statistic."""
    law = ergm.ExactEnumeration().law(model or draws.model)
    found = indices(law, draws)
    np.testing.assert_allclose(draws.statistics, law.statistics[found], atol=1e-7)
    counts = np.bincount(found, minlength=len(law.codes))
    if counts[law.probabilities == 0].any():
        return 0.0
    # Pool rare graphs, so that every cell expects about ten draws or more.
    order = np.argsort(law.probabilities)[(law.probabilities == 0).sum() :]
    expected = len(draws) * law.probabilities[order]
    cells = np.unique((np.cumsum(expected) // 20), return_inverse=True)[1]
    cells = (cells - 1).clip(0)
    observed, expected = np.bincount(cells, counts[order]), np.bincount(cells, expected)
    values = [stats.chisquare(observed, expected).pvalue if len(observed) > 1 else 1.0]
    spreads = np.sqrt(np.diag(law.covariance) / len(draws))
    for gap, spread in zip(draws.statistics.mean() - law.mean, spreads):
        if spread > 1e-9:
            values.append(2 * stats.norm.sf(abs(gap) / spread))
    return min(values) * len(values)
