import math
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ergm
from ergm.statistics import Edges, Triangle

FORMULA = "edges + triangle + cycle(4)"


@given(st.integers(0, 1000), st.permutations("abcdef"))
def test_conditional_probabilities_follow_from_the_hamiltonian_under_any_labels(seed, labels):
    plain = nx.gnp_random_graph(6, 0.5, seed=seed)
    graph = nx.relabel_nodes(plain, dict(enumerate(labels)))
    model, (u, v) = (
        ergm.GeneralModel(nx.empty_graph("abcdef"), FORMULA, [-1, 0.5, -0.2]),
        labels[:2],
    )
    tied, untied = graph.copy(), graph.copy()
    tied.add_edge(u, v)
    untied.remove_edges_from([(u, v)])
    gap = model.hamiltonian(tied) - model.hamiltonian(untied)
    assert model.edge_probability(graph, u, v) == pytest.approx(1 / (1 + math.exp(-gap)))
    expected = ergm.summary(tied, FORMULA) - ergm.summary(untied, FORMULA)
    assert model.change_statistics(graph, v, u).to_dict() == expected.to_dict()
    unlabelled = ergm.GeneralModel(6, FORMULA, [-1, 0.5, -0.2])
    assert model.hamiltonian(graph) == pytest.approx(unlabelled.hamiltonian(plain))


def test_constraints_pin_conditional_probabilities():
    path = nx.path_graph(4)
    model = ergm.GeneralModel(path, "edges", [0.0], constraints="bd(maxout=2, minout=1)")
    assert [model.edge_probability(path, *d) for d in [(0, 1), (0, 2), (0, 3)]] == [1, 0, 0.5]


def test_coefficients_may_come_by_name():
    by_name = {"triangle": 0.5, "edges": -1.0}
    for coefficients in by_name, pd.Series(by_name), pd.Series([-1.0, 0.5]):
        model = ergm.GeneralModel(5, [Edges(), Triangle()], coefficients)
        assert model.coefficients.tolist() == [-1.0, 0.5]


def test_a_curved_term_takes_its_decay_from_the_coefficients():
    karate = nx.karate_club_graph()
    curved = ergm.GeneralModel(karate, "gwesp + edges", [0.5, 0.3, -2.0])
    fixed = ergm.GeneralModel(karate, "gwesp(0.3, fixed=TRUE) + edges", [0.5, -2.0])
    assert list(curved.coefficients.index) == ["gwesp", "gwesp.decay", "edges"]
    assert curved.hamiltonian(karate) == fixed.hamiltonian(karate)


def test_models_are_frozen_and_pickle_after_use():
    for model in ergm.GeneralModel(5, FORMULA, [0, 1, 2]), ergm.TwoStarModel(5, 0.1, 0.2):
        energy = model.hamiltonian(nx.wheel_graph(5))
        assert pickle.loads(pickle.dumps(model)).hamiltonian(nx.wheel_graph(5)) == energy
        with pytest.raises(AttributeError):
            model.theta1 = 0
    assert ergm.TwoStarModel(5, 0.1, 0.2) == ergm.TwoStarModel(5, 0.1, 0.2)
    with pytest.raises(TypeError, match="abstract"):
        ergm.ERGM()


@pytest.mark.parametrize(
    ("coefficients", "message"),
    [
        ([0, np.nan], "coefficient of 'triangle' is NaN"),
        ([0], "needs 2 coefficients.*None is given for 'triangle'"),
        ([0, 1, 2], "but got 3"),
        (["a", 1], "must be numbers"),
        ({"edges": 0, "triangel": 1}, "Did you mean 'triangle'"),
        ({"edges": 0}, "No coefficient is given for 'triangle'"),
        ([np.inf, -np.inf], "opposite signs"),
    ],
)
def test_bad_coefficients_are_refused_by_name(coefficients, message):
    with pytest.raises(ergm.InputError, match=message):
        ergm.GeneralModel(5, "edges + triangle", coefficients)


def test_graphs_and_dyads_must_be_on_the_models_nodes():
    model, path = ergm.GeneralModel(nx.empty_graph("abc"), "edges", [0]), nx.path_graph("abc")
    with pytest.raises(ergm.InputError, match="isolates included"):
        model.hamiltonian(nx.path_graph("ab"))
    with pytest.raises(ergm.InputError, match="no node 'd'"):
        model.hamiltonian(nx.path_graph("abd"))
    with pytest.raises(ergm.InputError, match="no loops"):
        model.edge_probability(path, "a", "a")


def test_opposed_infinite_coefficients_are_refused_where_they_meet():
    graph = nx.karate_club_graph()
    model = ergm.GeneralModel(graph, "edges + nodematch('club')", [-np.inf, np.inf])
    assert model.edge_probability(graph, 0, 33) == 0
    with pytest.raises(ergm.InputError, match="opposite directions"):
        model.edge_probability(graph, 0, 1)
    with pytest.raises(ergm.InputError, match="opposite directions"):
        model.hamiltonian(graph)
