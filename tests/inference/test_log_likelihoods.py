"""Log-likelihoods and their differences, against enumeration and closed forms."""

import math
import warnings

import networkx as nx
import numpy as np
import pytest
from scipy.special import expit

import ergm
from ergm.numerics import LogValue
from ergm.samplers.partition.quadrature import Panel

QUIET = {"workers": 1, "progress": False}
SEEDS = 24


def tiny(missing=()):
    graph = nx.Graph([(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (3, 5), (4, 5), (1, 4)])
    graph.add_edges_from(missing, missing=True)
    nx.set_node_attributes(graph, {node: node // 3 for node in graph}, "side")
    return graph


@pytest.mark.parametrize(
    ("graph", "formula", "constraints"),
    [
        (tiny(), "edges + nodecov('side') + triangle", None),
        (tiny(), "edges + triangle", "bd(maxout=3)"),
        (tiny(), "nodecov('side') + triangle", "edges"),
        (tiny([(0, 5), (0, 3), (1, 2)]), "edges + triangle", None),
    ],
)
def test_many_seeds_show_no_bias_and_true_errors(graph, formula, constraints, monkeypatch):
    with warnings.catch_warnings(action="ignore", category=ergm.ErgmWarning):
        exact = ergm.fit(graph, formula, constraints=constraints)
        monkeypatch.setattr("ergm.inference.exact.estimators.can_list", lambda space: False)
        fits = [
            ergm.fit(graph, formula, constraints=constraints, rng=s, **QUIET) for s in range(SEEDS)
        ]
    gaps = np.array([[*fit.coefficients, fit.log_likelihood] for fit in fits])
    gaps -= [*exact.coefficients, exact.log_likelihood]
    errors = np.array([[*fit.monte_carlo_errors, fit.log_likelihood_se] for fit in fits])
    errors = np.sqrt(np.mean(errors**2, axis=0))
    assert (np.abs(gaps.mean(axis=0)) < 3.5 * errors / math.sqrt(SEEDS)).all()
    assert (gaps.std(axis=0) < 1.5 * errors).all()
    # Under this bound, chains seldom reach the clique, and slow chains have a looser aim.
    aim = 0.09 if constraints == "bd(maxout=3)" else 0.04
    assert (gaps.std(axis=0)[:-1] < aim * exact.standard_errors).all()


def reciprocal(n, seed=1):
    graph = nx.gnm_random_graph(n, 2 * n, seed=seed, directed=True)
    graph.add_edges_from([(v, u) for u, v in list(graph.edges)[::3]])
    nx.set_node_attributes(graph, {node: node % 2 for node in graph}, "side")
    return graph


def maximum_of_pairs(graph, by_side=False):
    """Pairs are independent, so the maximum matches the shares of their states in each class."""
    n, total = len(graph), 0.0
    within = 2 * math.comb(n // 2, 2)
    classes = (
        {True: within, False: math.comb(n, 2) - within} if by_side else {None: math.comb(n, 2)}
    )
    for same, pairs in classes.items():
        ties = [(u, v) for u, v in graph.edges if same is None or same == (u % 2 == v % 2)]
        mutual = sum(graph.has_edge(v, u) for u, v in ties) / 2
        counts = np.array([pairs - len(ties) + mutual, len(ties) - 2 * mutual, mutual])
        total += counts @ np.log(counts / pairs / [1, 2, 1])
    return total


def test_a_log_likelihood_is_refined_and_kept(tmp_path):
    graph = reciprocal(100)
    fit = ergm.fit(graph, "edges + mutual", rng=1)
    fit.save(tmp_path / "fit.ergm")
    wanted = fit.log_likelihood_se / 3
    found = fit.compute_log_likelihood(se=wanted)
    assert fit.log_likelihood_se == found.se <= wanted and fit.log_likelihood == found.value
    assert found.value == pytest.approx(maximum_of_pairs(graph), abs=4 * wanted)
    assert fit.compute_log_likelihood(se=1) is found
    assert ergm.load(tmp_path / "fit.ergm").compute_log_likelihood(se=wanted).value == found.value
    for bad, message in (0, "positive"), ("a", "se"), (1e-9, "Ask for at least"):
        with pytest.raises(ergm.InputError, match=message):
            fit.compute_log_likelihood(se=bad)


def test_the_log_likelihood_of_a_two_star_fit_is_refined_too():
    fit = ergm.fit(nx.florentine_families_graph(), "edges + kstar(2)", rng=1)
    before = fit.compute_log_likelihood()
    after = fit.compute_log_likelihood(se=before.se / 2)
    assert after.se <= before.se / 2 and abs(after.value - before.value) < 4 * before.se


def test_nested_fits_are_compared_more_precisely_than_either_is_known(monkeypatch):
    monkeypatch.setattr("ergm.inference.mcmle.estimator.LARGE", 1000)
    graph = reciprocal(600)
    formulas = "edges + mutual", "edges + mutual + nodematch('side') + mutual(same='side')"
    small, large = (ergm.fit(graph, formula, rng=1) for formula in formulas)
    exact = maximum_of_pairs(graph, by_side=True) - maximum_of_pairs(graph)
    [test] = ergm.compare(small, large).tests.itertuples()
    assert small.estimate.known_likelihood is None
    assert abs(test.statistic - 2 * exact) < 4 * test.monte_carlo_error < 4 * 0.3
    for fit in small, large:
        fit.estimate.log_likelihood = LogValue(-1e4, 5.0)
    measures = ergm.compare({"large": large, "small": small}).measures
    assert measures.delta_aic.min() == 0 and 0 < measures.delta_aic_se.max() < 0.3
    assert measures.delta_aic.diff()["small"] == pytest.approx(2 * exact - 4, abs=0.5)


def test_a_difference_can_lead_up_to_an_infinite_coefficient(monkeypatch):
    graph = tiny()
    nx.set_node_attributes(graph, {node: node in (0, 5) for node in graph}, "end")
    formulas = "edges + triangle + nodematch('end', levels=2)", "edges + triangle"
    with warnings.catch_warnings(action="ignore", category=ergm.ErgmWarning):
        fits = [ergm.fit(graph, formula) for formula in formulas]
    exact = fits[1].log_likelihood - fits[0].log_likelihood
    assert np.isinf(fits[0].coefficients).any() and exact < -0.3
    for fit in fits:
        fit.estimate.log_likelihood = LogValue(0.0, 50.0)
    found = ergm.compare(fits).gain("Model 1", "Model 2")
    assert abs(found.value - exact) < 4 * found.se < 0.25


def test_a_rule_knows_when_a_function_is_too_steep_for_it():
    def errors(panels):
        value, shortfall = -1e4 / 25 * (np.logaddexp(0, 17.5) - np.logaddexp(0, -7.5)), 0
        for panel in panels:
            values = 1e4 * expit(25 * (np.array(panel.nodes) - 0.3))
            value += panel.weights @ values
            shortfall += panel.shortfall([LogValue(each, 0.01) for each in values])
        return abs(value), shortfall

    whole = Panel(0.0, 1.0, 7)
    assert min(errors([whole])) > 10
    assert max(errors([quarter for half in whole.halves() for quarter in half.halves()])) < 1
