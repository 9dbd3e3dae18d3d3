import networkx as nx
import numpy as np
import pytest

import ergm
from ergm.inference.two_star import expansion
from ergm.statistics import Edges, KStar


@pytest.mark.parametrize("statistics", ["edges + kstar(2)", [Edges(), KStar(2)]])
def test_the_karate_club_sits_where_the_two_wells_meet(statistics):
    karate = nx.karate_club_graph()
    with pytest.warns(ergm.ErgmWarning, match=r"degenerate: 1\.6% of its draws are near-complete"):
        fit = ergm.fit(karate, statistics, rng=0)
    assert fit.coefficients.tolist() == [
        pytest.approx(-2.614, abs=4e-3),
        pytest.approx(0.0814, abs=2e-4),
    ]
    np.testing.assert_allclose(fit.standard_errors, [0.111, 0.0036], rtol=0.02)
    assert isinstance(fit.model, ergm.TwoStarModel)
    draws = fit.simulate(40_000, keep="statistics", rng=0)
    np.testing.assert_allclose(draws.statistics.mean(), [78, 528], rtol=0.06)
    assert (draws.densities > 0.5).mean() == pytest.approx(0.016, abs=0.003)
    assert dict(fit.simulate(rng=0).graph(0).nodes(data=True)) == dict(karate.nodes(data=True))


def test_the_log_likelihood_agrees_with_the_integral_over_phi():
    karate, rng, n = nx.karate_club_graph(), np.random.default_rng(0), 34
    with pytest.warns(ergm.ErgmWarning):
        fit = ergm.fit(karate, "edges + kstar(2)", rng=1)
    model, logs = fit.model, []
    for root in model.phase.roots[::2]:
        spread = 1.1 / np.sqrt((n - 1) * model.theta2)
        noise = rng.normal(size=(20_000, n))
        phi = root + spread * noise
        i, j = np.triu_indices(n, 1)
        density = -model.auxiliary.p(phi[:, i], phi[:, j]).sum(axis=1)
        logs.append(density + (noise**2).sum(axis=1) / 2 + n * np.log(spread * np.sqrt(2 * np.pi)))
    log_z = (
        np.logaddexp.reduce(np.concatenate(logs))
        - np.log(20_000)
        + n / 2 * np.log((n - 1) * model.theta2 / (2 * np.pi))
        - n * model.theta2 / 2
        + 561 * np.log(2)
        + model.ising.constant
    )
    assert fit.log_likelihood == pytest.approx(model.hamiltonian(karate) - log_z, abs=0.1)


@pytest.mark.parametrize("theta", [(0.25, 0.25), (-0.3, -0.5), (0.0, 0.45), (-0.5, 0.3)])
def test_known_parameters_are_recovered(theta):
    truth = ergm.TwoStarModel(150, *theta)
    fit = ergm.fit(ergm.sample(truth, rng=1).graph(0), "edges + kstar(2)", rng=0)
    assert ((fit.coefficients - truth.coefficients).abs() < 3 * fit.standard_errors).all()
    assert fit.degeneracy is None


def test_a_large_graph_with_hubs_is_matched_on_average_by_a_rare_second_well():
    graph = nx.barabasi_albert_graph(400, 2, seed=0)
    with pytest.warns(ergm.ErgmWarning, match="near-complete"):
        fit = ergm.fit(graph, "kstar(2) + edges", rng=0)
    assert list(fit.coefficients.index) == ["kstar2", "edges"]
    model = ergm.TwoStarModel.from_coefficients(400, **fit.coefficients)
    assert abs(model.theta1) < 1e-3 and model.theta2 > 1


@pytest.mark.parametrize("theta", [(0.25, 0.25), (0, 0.5), (0.05, 0.9), (-2, 3)])
def test_the_integral_over_phi_gives_the_enumerated_log_z(theta, monkeypatch):
    model = ergm.TwoStarModel(7, *theta)
    exact = ergm.log_partition(model).value
    monkeypatch.setattr("ergm.inference.partition.can_list", lambda space: False)
    found = ergm.log_partition(model, rng=0)
    assert abs(found.value - exact) < 3.5 * found.se < 0.015


@pytest.mark.parametrize("theta2", [0.25, 0.5, 0.55])
def test_log_z_at_size_has_the_slope_that_sampling_gives(theta2):
    """In θ2 at fixed θ1 = 0, the derivative of log Z is a mean of the statistics."""
    step = 2e-5 if theta2 > 0.5 else 2e-4
    low, model, high = (ergm.TwoStarModel(1000, 0, theta2 + k * step) for k in (-1, 0, 1))
    below, above = (ergm.log_partition(m, rng=k) for k, m in enumerate([low, high]))
    changes = ergm.sample(model, 1500, keep="statistics", rng=0).statistics @ (
        high.parameters - low.parameters
    )
    assert max(below.se, above.se) < 0.004
    assert above.value - below.value == pytest.approx(changes.mean(), abs=0.02)


@pytest.mark.parametrize("theta", [(0.25, 0.25), (0, 0.25), (0, 0.8)])
def test_moments_approach_their_limits(theta):
    table = ergm.two_star_moments(ergm.TwoStarModel(300, *theta), rng=0).drop("magnetization")
    gaps = (table["value"] - table["limit"]).abs()
    assert (gaps < 4 * table["se"] + 0.02 * table["limit"]).all()
    assert (table["se"] < 0.06 * table["limit"].clip(1)).all()


@pytest.mark.parametrize("theta", [(0.25, 0.25), (-0.6, 0.6)])
def test_the_expansion_agrees_with_the_integral_where_both_hold(theta):
    model = ergm.TwoStarModel(600, *theta)
    _, expanded = expansion._expand(
        model.network, np.arctanh(model.phase.magnetizations[0]), theta[1]
    )
    assert expanded.value == pytest.approx(ergm.log_partition(model, rng=0).value, abs=0.01)


def test_a_negative_coupling_at_size_needs_no_sampling(monkeypatch):
    truth = ergm.TwoStarModel(320, -1.0, -0.4)
    graph = ergm.sample(truth, rng=0).graph(0)
    expanded = ergm.fit(graph, "edges + kstar(2)")
    log_z = ergm.log_partition(expanded.model).value
    monkeypatch.setattr(expansion, "_MOST_ERROR", 0)
    sampled = ergm.fit(graph, "edges + kstar(2)", rng=0)
    assert "expansion" in expanded.method and "Monte Carlo" in sampled.method
    gaps = (expanded.coefficients - sampled.coefficients).abs()
    assert (gaps < 4 * sampled.monte_carlo_errors).all()
    np.testing.assert_allclose(expanded.standard_errors, sampled.standard_errors, rtol=0.08)
    assert abs(expanded.log_likelihood - sampled.log_likelihood) < 4 * sampled.log_likelihood_se
    assert expanded.log_likelihood == pytest.approx(expanded.model.hamiltonian(graph) - log_z)


@pytest.mark.parametrize("theta", [(0, 1.5), (1e-6, 1.5), (-0.3, 0.1)])
def test_the_expansion_sums_over_wells_as_the_integral_does(theta, monkeypatch):
    model = ergm.TwoStarModel(800, *theta)
    integral = ergm.log_partition(model, rng=0)
    monkeypatch.setattr(expansion, "_MOST_ERROR", 0.04)
    expanded = expansion.expanded_log_partition(model)
    assert abs(expanded.value - integral.value) < expanded.se + 3 * integral.se < 0.02


def test_log_z_of_a_million_nodes_visits_no_dyad():
    n, edges = 10**6, np.log(6e-6)
    model = ergm.TwoStarModel.from_coefficients(n, edges, 1e-9)
    # To first order, kstar2 adds its coefficient times the mean count, which is 18 a node.
    expected = n * (n - 1) / 2 * np.log1p(np.exp(edges)) + 1e-9 * 18 * n
    assert ergm.log_partition(model).value == pytest.approx(expected, abs=0.005)


def test_a_sparse_graph_with_even_degrees_is_fitted():
    graph = nx.watts_strogatz_graph(300, 6, 0.3, seed=1)
    fit = ergm.fit(graph, "edges + kstar(2)", rng=0)
    draws = fit.simulate(4000, keep="statistics", rng=0).statistics
    gaps = (draws.mean() - ergm.summary(graph, "edges + kstar(2)")) / draws.std()
    assert fit.coefficients["kstar2"] < -0.3 and gaps.abs().max() < 0.12


def test_two_unobserved_dyads_hardly_move_the_fit_to_a_sparse_random_graph():
    graph = nx.fast_gnp_random_graph(3000, 0.002, seed=1)
    whole = ergm.fit(graph, "edges + kstar(2)")
    graph.add_edges_from([(0, 5), (3, 9)], missing=True)
    partial = ergm.fit(graph, "edges + kstar(2)", rng=0)
    assert "expansion" in whole.method and "Monte Carlo" in partial.method
    assert ((partial.coefficients - whole.coefficients).abs() < 0.15 * whole.standard_errors).all()


def test_the_expansion_gives_no_estimate_that_the_complete_graph_outweighs():
    graph = nx.fast_gnp_random_graph(2000, 0.003, seed=6)
    with pytest.warns(ergm.ErgmWarning, match="near-complete"):
        fit = ergm.fit(graph, "edges + kstar(2)", rng=0)
    complete = fit.coefficients @ [1999 * 1000, 1999 * 1998 * 1000]
    assert fit.log_likelihood <= fit.model.hamiltonian(graph) - complete
