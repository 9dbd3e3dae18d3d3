"""Every sampler and proposal draws whole graphs with the model's probabilities."""

import pickle
from functools import partial

import attrs
import networkx as nx
import numpy as np
import pytest
from exact_law import LEVEL, p_value
from hypothesis import given, settings
from hypothesis import strategies as st

import ergm
from ergm.constraints import FixedDyads
from ergm.proposals import Births, Informed, Proposal, Reciprocal, TieNoTie, Triadic
from ergm.samplers.toggling.removal_order import RemovalOrder


class PlainGibbsChain(ergm.Chain):
    """A chain for two-star models that uses nothing but the public interface."""

    def __init__(self, model, initial, rng):
        super().__init__(model)
        self.rng = rng
        self.spins = model.ising.spins(model.network.to_networkx(initial.edges()))

    def sweep(self):
        auxiliary = self.model.auxiliary
        self.spins = auxiliary.sample_spins(auxiliary.sample_phi(self.spins, self.rng), self.rng)

    def edges(self):
        return np.argwhere(np.triu(self.spins) > 0)


class PlainGibbs(ergm.Sampler):
    def prepare(self, model):
        return partial(PlainGibbsChain, model)


class FromFirstNode(Births):
    def draw(self, graph, random):
        return 0, random.below(graph.n)

    def probability(self, graph, i, j):
        return (i == 0 or (j == 0 and not graph.directed)) / graph.n


@attrs.frozen
class Favoritism(Proposal):
    def bind(self, model):
        return FromFirstNode()


def with_attributes(graph, modes=None):
    for node, data in graph.nodes(data=True):
        data.update(kind="aabab"[node % 5], size=1.0 + node**2 / 7)
        if modes:
            data["bipartite"] = modes[node]
    return graph


NETWORKS = {
    "undirected": (
        with_attributes(nx.empty_graph(5)),
        "edges + nodematch('kind') + triangle + gwdegree(0.5, fixed=TRUE)",
    ),
    "directed": (
        with_attributes(nx.empty_graph(4, nx.DiGraph)),
        "edges + nodeifactor('kind') + mutual + gwesp(0.5, fixed=TRUE)",
    ),
    "two-mode": (
        with_attributes(nx.empty_graph(6), modes=[1, 0, 0, 1, 0, 1]),
        "edges + b1cov('size') + b2star(2) + cycle(4)",
    ),
}
SAMPLERS = [
    ergm.Glauber(),
    ergm.ExactEnumeration(),
    ergm.Metropolis(),
    ergm.Metropolis(scan=False),
    ergm.Metropolis([TieNoTie()]),
    ergm.Metropolis([Informed()]),
    ergm.Metropolis([Triadic("OTP")]),
    ergm.Metropolis([Triadic("ITP"), Triadic("OSP"), Triadic("ISP")]),
    ergm.Metropolis([Reciprocal()]),
    ergm.Metropolis([Favoritism()]),
]
TWO_STAR_SAMPLERS = [ergm.AuxiliaryGibbs(), ergm.AuxiliaryGibbs(flip=False), *SAMPLERS[:4]]


def draws_of(model, sampler, count=8000, thin=12, rng=0):
    return ergm.sample(model, count, sampler=sampler, burn_in=100, thin=thin, workers=1, rng=rng)


def small_numbers(count):
    return st.lists(st.floats(-0.5, 0.5), min_size=count, max_size=count)


@pytest.mark.parametrize("kind", NETWORKS)
@pytest.mark.parametrize("sampler", SAMPLERS, ids=repr)
@settings(max_examples=2)
@given(shift=small_numbers(4))
def test_draws_follow_the_model(sampler, kind, shift):
    coefficients = np.add([-0.8, 0.2, 0.3, 0.2], np.multiply(shift, [1, 0.3, 1, 0.5]))
    model = ergm.GeneralModel(*NETWORKS[kind], coefficients)
    draws = draws_of(model, sampler)
    assert p_value(draws) > LEVEL
    assert p_value(draws, model.with_coefficients(coefficients + np.array([0.1, 0, 0, 0]))) < LEVEL


@pytest.mark.parametrize("kind", NETWORKS)
def test_the_persistent_chain_of_larger_networks_follows_the_model(kind, monkeypatch):
    monkeypatch.setattr("ergm.samplers.toggling.metropolis.MANY_DYADS", 0)
    monkeypatch.setattr("ergm.samplers.toggling.metropolis._SPARSE", 0)
    model = ergm.GeneralModel(*NETWORKS[kind], [-0.8, 0.2, 0.3, 0.2])
    draws = draws_of(model, ergm.Metropolis(scan=False), count=20_000)
    assert p_value(draws) > LEVEL > p_value(draws, model.with_coefficients([-0.75, 0.2, 0.3, 0.2]))


@pytest.mark.parametrize(
    ("length", "persists", "constraints"),
    [(3, True, None), (7, True, FixedDyads([(0, 1)])), (7, False, None), (5, False, "edges")],
)
def test_removing_edges_in_turn_follows_the_model(length, persists, constraints, monkeypatch):
    monkeypatch.setattr(
        RemovalOrder, "fit", lambda order, *_, **__: setattr(order, "length", length)
    )
    monkeypatch.setattr("ergm.samplers.toggling.metropolis.MANY_DYADS", 0 if persists else 100)
    monkeypatch.setattr("ergm.samplers.toggling.metropolis._SPARSE", 0)
    graph, formula = with_attributes(nx.path_graph(5)), NETWORKS["undirected"][1]
    model = ergm.GeneralModel(graph, formula, [-0.8, 0.2, 0.3, 0.2], constraints)
    draws = draws_of(model, ergm.Metropolis(scan=False), count=20_000)
    assert p_value(draws) > LEVEL > p_value(draws, model.with_coefficients([-0.8, 0.3, 0.3, 0.2]))


def test_large_graphs_forget_sooner_by_removing_edges_in_turn(monkeypatch):
    model = ergm.GeneralModel(nx.gnm_random_graph(5000, 12_500, seed=1), "edges", [np.log(0.001)])

    def survivors():
        options = {
            "sampler": ergm.Metropolis(scan=False),
            "chains": 1,
            "burn_in": 0,
            "thin": 2,
            "rng": 1,
        }
        edges = ergm.sample(model, **options).compact_graphs[0].edges()
        return np.isin(model.network.keys(model.network.edges), model.network.keys(edges)).mean()

    in_turn = survivors()
    monkeypatch.setattr("ergm.samplers.toggling.removal_order.LEAST_EDGES", np.inf)
    # Two sweeps offer as many removals as there are edges.
    assert survivors() == pytest.approx(np.exp(-1), abs=0.03) and in_turn < 0.15


@pytest.mark.parametrize("sampler", TWO_STAR_SAMPLERS, ids=repr)
@settings(max_examples=6)
@given(n=st.integers(2, 5), theta1=st.floats(-0.4, 0.4), theta2=st.floats(0.01, 0.7))
def test_two_star_draws_follow_the_model(sampler, n, theta1, theta2):
    draws = draws_of(ergm.TwoStarModel(n, theta1, theta2), sampler, count=3000, thin=40)
    assert p_value(draws) > LEVEL


@pytest.mark.parametrize("sampler", TWO_STAR_SAMPLERS, ids=repr)
def test_a_slightly_wrong_two_star_model_is_rejected(sampler):
    draws = draws_of(ergm.TwoStarModel(5, 0.1, 0.4), sampler, count=24_000, thin=20)
    assert p_value(draws) > LEVEL
    for wrong in (0.13, 0.4), (0.1, 0.45):
        assert p_value(draws, ergm.TwoStarModel(5, *wrong)) < LEVEL


def test_a_sampler_from_outside_the_package_plugs_in():
    draws = ergm.sample(ergm.TwoStarModel(3, 0.2, 0.2), 800, sampler=PlainGibbs(), workers=1, rng=0)
    assert p_value(draws) > LEVEL > p_value(draws, ergm.TwoStarModel(3, 0.0, 0.2))


@pytest.mark.parametrize(
    ("kind", "formula"),
    [
        ("undirected", "edges + nodematch('kind')"),
        ("undirected", "edges + absdiff('size')"),
        ("directed", "edges + nodeofactor('kind')"),
        ("two-mode", "edges + b2cov('size')"),
    ],
)
def test_independent_dyads_are_drawn_exactly(kind, formula):
    model = ergm.GeneralModel(NETWORKS[kind][0], formula, [-0.7, 0.6])
    draws = ergm.sample(model, 8000, rng=0)
    assert (draws.sampler, draws.burn_in, draws.thin) == (ergm.Independent(), 0, 1)
    assert p_value(draws) > LEVEL > p_value(draws, model.with_coefficients([-0.6, 0.6]))


@pytest.mark.parametrize("sampler", [*TWO_STAR_SAMPLERS, None], ids=repr)
def test_a_seed_gives_one_result_on_any_number_of_workers(sampler):
    model = ergm.TwoStarModel(6, 0.1, 0.3)
    one, three, other = (
        ergm.sample(model, 50, sampler=sampler, chains=3, workers=workers, rng=seed)
        for workers, seed in [(1, 5), (3, 5), (1, 6)]
    )
    assert (one.degrees == three.degrees).all()
    assert (one.degrees != other.degrees).any()


@pytest.mark.parametrize("sampler", TWO_STAR_SAMPLERS, ids=repr)
def test_what_is_kept_does_not_change_the_draws(sampler):
    model = ergm.TwoStarModel(7, -0.1, 0.3)
    graphs, degrees, statistics = (
        ergm.sample(model, 21, sampler=sampler, keep=keep, rng=1)
        for keep in ("graphs", "degrees", "statistics")
    )
    assert graphs.statistics.equals(statistics.statistics)
    assert degrees.degrees.tolist() == [[d for _, d in g.degree] for g in graphs.graphs()]


@pytest.mark.parametrize("sampler", SAMPLERS[:3], ids=repr)
def test_the_network_is_left_as_it_was(sampler):
    graph = with_attributes(nx.path_graph(5))
    before = pickle.dumps(graph)
    model = ergm.GeneralModel(graph, NETWORKS["undirected"][1], [0.1] * 4)
    ergm.sample(model, 4, sampler=sampler, initial=graph, rng=0).graph(0).nodes[0]["kind"] = "z"
    assert dict(graph.nodes(data=True)) == dict(pickle.loads(before).nodes(data=True))
    assert list(graph.edges) == [(0, 1), (1, 2), (2, 3), (3, 4)]
    assert model.network.edges.tolist() == [[0, 1], [1, 2], [2, 3], [3, 4]]


@pytest.mark.parametrize("sampler", SAMPLERS[:3], ids=repr)
def test_an_infinite_coefficient_forbids_its_statistic(sampler):
    draws = draws_of(ergm.GeneralModel(5, "edges + triangle", [0.5, -np.inf]), sampler)
    assert (draws.statistics["triangle"] == 0).all()
    assert p_value(draws) > LEVEL


@pytest.mark.parametrize("sampler", SAMPLERS[:3], ids=repr)
def test_chains_cross_the_graphs_that_an_infinite_coefficient_forbids(sampler):
    draws = draws_of(ergm.GeneralModel(5, "edges + degree(2)", [0.0, -np.inf]), sampler, thin=20)
    assert set(draws.degrees[:4000].ravel()) == {0, 1, 3, 4}
    assert p_value(draws) > LEVEL


@pytest.mark.parametrize("sampler", [*SAMPLERS[:3], ergm.Independent()], ids=repr)
@pytest.mark.parametrize("thin", [1, 2, 3])
def test_one_dyad_is_an_edge_half_the_time_at_any_thinning(sampler, thin):
    model = ergm.GeneralModel(2, "edges", [0.0])
    draws = ergm.sample(model, 4000, sampler=sampler, thin=thin, keep="statistics", rng=0)
    assert draws.densities.mean() == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("sampler", [*SAMPLERS[:3], None], ids=repr)
def test_one_node_gives_the_one_node_graph(sampler):
    for model in ergm.TwoStarModel(1, 0.3, 0.3), ergm.GeneralModel(1, "edges + triangle", [1, 1]):
        graph = ergm.sample(model, 3, sampler=sampler, rng=0).graph(2)
        assert (list(graph), list(graph.edges)) == ([0], [])


@pytest.mark.parametrize("n", [40, 400])
def test_running_statistics_stay_right_in_every_graph_layout(n):
    graph = nx.powerlaw_cluster_graph(n, 3, 0.5, seed=0)
    formula = "edges + gwesp(0.3, fixed=TRUE) + degree(2)"
    model = ergm.GeneralModel(graph, formula, [np.log(3 / n), 0.9, 0.2])
    for sampler in ergm.Metropolis(), ergm.Metropolis(scan=False), ergm.Glauber():
        draws = ergm.sample(model, 2, sampler=sampler, chains=1, burn_in=0, thin=3, rng=0)
        expected = ergm.summary(draws.graph(1), formula)
        np.testing.assert_allclose(draws.statistics.iloc[1], expected, atol=1e-7)
