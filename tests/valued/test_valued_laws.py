"""The law of one dyad against SciPy's, and the refusal of models that have none."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import ergm

QUICK = {"rng": 1, "progress": False}
DYADS = 30 * 29


def model(formula, coefficients, reference, n=30):
    nodes = nx.empty_graph(n, nx.DiGraph)
    return ergm.GeneralModel(nodes, formula, coefficients, reference=reference)


def normal(mean, sd):
    terms = "sum + sum(pow=2)", [mean / sd**2, 0.5 - 0.5 / sd**2], "StdNormal"
    return terms, stats.norm(mean, sd), np.log(sd * np.sqrt(2 * np.pi)) + mean**2 / sd**2 / 2


def geometric(mean):
    law = stats.geom(1 / (1 + mean), loc=-1)
    return ("sum", [-np.log1p(1 / mean)], "Geometric"), law, np.log1p(mean)


#: A model, the law of a dyad, and its log Z.
LAWS = [
    *((("sum", [np.log(m)], "Poisson"), stats.poisson(m), m) for m in (0.01, 3, 70, 4321, 7e5)),
    *map(geometric, (0.5, 40, 1e6)),
    (("sum", [-1], "Binomial(1000)"), stats.binom(1000, 1 / (1 + np.e)), 1000 * np.log1p(1 / np.e)),
    (("sum", [0], "DiscUnif(-300, 77)"), stats.randint(-300, 78), np.log(378)),
    (("sum", [0], "DiscUnif(1, 5)"), stats.randint(1, 6), np.log(5)),
    (("sum", [-20], "Unif(0, 2)"), stats.truncexpon(40, scale=0.05), np.log(0.05)),
    *(normal(*pair) for pair in [(0, 1), (-300, 0.5), (0, 1e-4), (5, 1e3)]),
]


@pytest.mark.parametrize(
    ("terms", "law", "log_z"), LAWS, ids=lambda x: str(x)[:40] * (type(x) is tuple)
)
def test_exact_draws_and_log_partitions_follow_the_known_law(terms, law, log_z):
    found = ergm.log_partition(each := model(*terms)).value / DYADS
    assert found == pytest.approx(log_z, rel=1e-8, abs=1e-7)
    draws = ergm.sample(each, 12, **QUICK)
    assert isinstance(draws.sampler, ergm.Independent)
    values = np.array([draws.to_sparse(k).toarray()[~np.eye(30, dtype=bool)] for k in range(12)])
    assert _p_value(values.ravel(), law) > 1e-4
    np.testing.assert_allclose(draws.statistics["sum"], values.sum(axis=1), atol=1e-6)


@pytest.mark.parametrize("number", [1, 3, 7, 9, 10, 11, 13])
def test_chains_follow_the_known_law(number):
    terms, law, _ = LAWS[number]
    draws = ergm.sample(model(*terms), 12, sampler=ergm.Metropolis(), **QUICK)
    values = np.array([draws.to_sparse(k).toarray()[~np.eye(30, dtype=bool)] for k in range(12)])
    assert _p_value(values.ravel(), law) > 1e-4
    assert _p_value(values.ravel() + np.ceil(law.std() / 4), law) < 1e-4


def _p_value(values, law):
    """Kolmogorov and Smirnov's test, with the steps of a discrete law spread evenly."""
    steps = law.pmf(values) if hasattr(law, "pmf") else 0
    levels = law.cdf(values) - steps * np.random.default_rng(0).random(len(values))
    return stats.kstest(levels, "uniform").pvalue


def test_a_sparse_chain_finds_large_counts_among_many_zeros():
    each = model("sum + nonzero", [np.log(1000), np.log(0.05 / 0.95) - 1000], "Poisson")
    found = ergm.sample(each, 200, sampler=ergm.Metropolis(), keep="statistics", **QUICK).statistics
    assert found["nonzero"].mean() == pytest.approx(0.05 * DYADS, abs=2)
    assert found["sum"].sum() / found["nonzero"].sum() == pytest.approx(1000, abs=1.5)


@pytest.mark.parametrize(
    ("formula", "lawless", "lawful", "reference"),
    [
        ("sum", [0], [-1e-6], "Geometric"),
        ("sum + nonzero", [0.1, -50], [-0.1, 50], "Geometric"),
        ("sum + sum(pow=2)", [-9, 1e-6], [9, -1e-6], "Poisson"),
        ("sum + CMP", [-3, 1.01], [-0.1, 1], "Poisson"),
        ("sum", [np.inf], [-np.inf], "Poisson"),
        ("sum + mutual('product')", [-5, 1e-3], [1, -1e-3], "Poisson"),
        ("sum + mutual", [-1, 2.01], [-1, 1.99], "Geometric"),
        ("sum + transitiveweights('geomean', 'sum', 'geomean')", [-1, 0.5], [-1, 0.2], "Geometric"),
        ("sum(pow=2)", [0.5], [0.499], "StdNormal"),
        ("mutual('product')", [-1.01], [-0.99], "StdNormal"),
        ("nodeocovar", [0.51], [0.49], "StdNormal"),
    ],
)
def test_coefficients_without_a_law_are_refused(formula, lawless, lawful, reference):
    assert model(formula, lawful, reference, 12).coefficients.tolist() == lawful
    with pytest.raises(ergm.InputError, match="leave no law"):
        model(formula, lawless, reference, 12)


def test_a_chain_that_runs_off_to_infinity_is_diagnosed():
    """The two values of a pair grow without end, but only in a ratio that no check tries."""
    each = model("sum + sender(nodes=1) + mutual('geometric')", [-9, 8, 7], "Geometric", 3)
    with pytest.raises(ergm.ConvergenceError, match="run off to infinity"):
        ergm.sample(each, 10, **QUICK)


@pytest.mark.parametrize(("triangle", "edges"), [(0.25, 24), (0.45, 435)])
def test_draws_come_from_the_dominant_phase(triangle, edges):
    """Chains stay in either phase at both coefficients. Their weights cross near 0.315."""
    each = ergm.GeneralModel(
        30, "sum + B(~triangle, 'nonzero')", [-4, triangle], reference="Binomial(3)"
    )
    found = ergm.sample(each, 40, keep="statistics", **QUICK).densities * 435
    assert np.abs(found - edges).max() < 20


def test_samplers_of_binary_ties_decline():
    for sampler in ergm.Glauber(), ergm.Perfect(), ergm.ExactEnumeration():
        with pytest.raises(ergm.InputError, match="the ties have values"):
            ergm.sample(model("sum", [0], "Binomial(2)", 3), sampler=sampler)


def test_a_dense_phase_within_one_small_level_is_found():
    nodes = nx.empty_graph(16 * 12 + 10)
    nx.set_node_attributes(nodes, {node: node // 12 for node in nodes}, "a")
    formula = "sum + nodematch('a') + B(~F(~triangle, ~nodematch('a', levels=17)), 'nonzero')"
    each = ergm.GeneralModel(nodes, formula, [-12, 4, 4], reference="Binomial(2)")
    found = ergm.sample(each, 10, keep="statistics", **QUICK).statistics
    assert (found.iloc[:, -1] == 120).all()
