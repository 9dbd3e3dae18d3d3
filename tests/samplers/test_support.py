"""Infinite coefficients limit the graphs, and leave the finite ones to weigh those."""

import pickle
from math import inf

import networkx as nx
import numpy as np
import pytest
from exact_law import LEVEL, p_value

import ergm
from ergm.statistics.terms import Terms

FORMULA = "nodematch('x') + nodecov('y') + triangle"


def two_groups():
    graph = nx.empty_graph(7)
    graph.add_edges_from([(0, 1), (1, 2), (2, 3), (4, 5), (5, 6)])
    nx.set_node_attributes(graph, dict(enumerate("aaaabbb")), "x")
    nx.set_node_attributes(graph, dict(enumerate([0, 1, 2, 3, 0, 1, 2])), "y")
    return graph


def test_finite_coefficients_still_count_in_a_move_of_several_toggles():
    model = ergm.GeneralModel(two_groups(), FORMULA, [inf, 1, 1], "edges")
    draws = ergm.sample(model, 20_000, rng=1)
    np.testing.assert_allclose(draws.statistics.mean(), [5, 16.4145, 1.1781], atol=0.04)
    assert p_value(draws) > LEVEL
    assert p_value(draws, model.with_coefficients([inf, 0.9, 1])) < LEVEL


def test_a_fit_with_such_an_offset_is_the_exact_one(monkeypatch):
    graph = two_groups()
    graph.remove_edge(5, 6)
    graph.add_edge(0, 2)
    request = {"statistics": "offset(nodematch('x')) + nodecov('y') + triangle"}
    request |= {"offsets": [inf], "constraints": "edges", "rng": 1}
    exact = ergm.fit(graph, **request)
    monkeypatch.setattr("ergm.inference.exact.estimators.can_list", lambda space: False)
    fit = ergm.fit(graph, **request)
    assert "Monte Carlo" in fit.method
    assert (abs(fit.coefficients - exact.coefficients) / exact.standard_errors)[1:].max() < 0.1
    assert fit.log_likelihood == pytest.approx(exact.log_likelihood, abs=0.15)


def test_log_odds_are_infinite_only_for_changes_that_leave_the_support():
    model = ergm.GeneralModel(two_groups(), FORMULA, [inf, 2, -1])
    changes = np.array([[0, 3, 1], [1, -50, 0], [-1, 50, 0]])
    assert model.log_odds(changes).tolist() == [5, inf, -inf]


SAMPLERS = [
    None,
    ergm.Metropolis(scan=False),
    ergm.Glauber(),
    ergm.ExactEnumeration(),
    ergm.Perfect(),
]


@pytest.mark.parametrize("sampler", SAMPLERS, ids=lambda sampler: type(sampler).__name__)
@pytest.mark.parametrize(
    "formula", ["edges + nodecov('y')", "edges + triangle", "edges + kstar(2)"]
)
@pytest.mark.parametrize("size", [1, 7])
def test_a_model_with_no_free_dyad_has_one_graph(sampler, formula, size):
    graph = nx.Graph(two_groups().subgraph(range(size)))
    constraints = ergm.constraints.FreeDyads([]) if size > 1 else None
    model = ergm.GeneralModel(graph, formula, [-1, 0.5], constraints)
    draws = ergm.sample(model, 3, sampler=sampler, rng=1)
    assert all(nx.utils.edges_equal(draw.edges, graph.edges) for draw in draws.graphs())
    assert ergm.log_partition(model).value == pytest.approx(model.hamiltonian(graph))


def test_terms_that_are_zeroed_stay_so_on_an_executor():
    terms = ergm.GeneralModel(nx.complete_graph(4), "edges + triangle", [0, 0]).terms
    kept = pickle.loads(pickle.dumps(terms.keeping(np.array([True, False]))))
    assert isinstance(kept, Terms)
    assert (kept.names, kept.observed.tolist()) == (("edges", "triangle"), [6, 0])


def test_every_perfect_matching_is_drawn_though_no_toggle_joins_two():
    draws = ergm.sample(ergm.GeneralModel(8, "edges + degree(1)", [0.25, np.inf]), 1400, rng=1)
    partners = [next(iter(graph[0])) for graph in draws.graphs()]
    assert np.bincount(partners)[1:].tolist() == pytest.approx([200] * 7, abs=55)
