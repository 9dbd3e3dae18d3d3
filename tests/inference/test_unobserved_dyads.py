"""A statistic at its boundary in the observed part need not have an infinite coefficient."""

import warnings

import networkx as nx
import numpy as np
import pytest

import ergm


def partly_observed(n, edges, missing):
    graph = nx.empty_graph(n)
    graph.add_edges_from(edges)
    graph.add_edges_from(missing, missing=True)
    return graph


def pairs(text):
    return [(int(pair[0]), int(pair[1])) for pair in text.split()]


# The values come from a list of all 2 ** 28 graphs.
@pytest.mark.parametrize(
    ("edges", "missing", "estimate", "log_likelihood"),
    [
        ("05 14 15 46 47", "01 12 16 17 25 26 35", (-1.1885, 0.0856), -11.5251),
        ("01 04 16 47", "06 14 26 35", (-1.7092, 0.5712), -10.7853),
    ],
)
def test_no_observed_triangle_can_have_a_finite_coefficient(
    edges, missing, estimate, log_likelihood
):
    fit = ergm.fit(partly_observed(8, pairs(edges), pairs(missing)), "edges + triangle", rng=1)
    assert (abs(fit.coefficients - list(estimate)) < 0.1 * fit.standard_errors).all()
    assert fit.log_likelihood == pytest.approx(log_likelihood, abs=0.05)


@pytest.mark.parametrize("seed", range(10))
def test_random_networks_without_an_observed_triangle_fit_as_by_listing(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    tree = nx.random_labeled_tree(7, seed=seed)
    missing = rng.permutation(list(nx.non_edges(tree)))[:4].tolist()
    graph = partly_observed(7, list(tree.edges)[:4], missing)
    exact = ergm.fit(graph, "edges + triangle")
    monkeypatch.setattr("ergm.inference.exact.estimators.can_list", lambda space: False)
    with warnings.catch_warnings(action="ignore", category=ergm.ErgmWarning):
        fit = ergm.fit(graph, "edges + triangle", rng=seed)
    finite = np.isfinite(exact.coefficients)
    assert (fit.coefficients == exact.coefficients)[~finite].all()
    assert (abs(fit.coefficients - exact.coefficients) < 0.15 * exact.standard_errors)[finite].all()
    assert fit.log_likelihood == pytest.approx(exact.log_likelihood, abs=0.08)


def test_a_level_with_no_observed_tie_is_infinite_beside_a_dependent_term():
    graph = nx.karate_club_graph()
    nx.set_node_attributes(graph, {node: int(node in (14, 15, 16, 18)) for node in graph}, "rare")
    graph.add_edges_from([(14, 15), (0, 33), (5, 20)], missing=True)
    terms = "edges + gwesp(0.25, fixed=TRUE) + "
    fit = ergm.fit(graph, terms + "nodematch('rare', levels=2)", rng=1)
    fixed = ergm.fit(graph, terms + "offset(nodematch('rare', levels=2))", offsets=[-np.inf], rng=2)
    assert fit.coefficients.iloc[2] == -np.inf
    np.testing.assert_allclose(fit.coefficients[:2], fixed.coefficients[:2], atol=0.05)
