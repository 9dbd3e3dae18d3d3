"""The graph, Ising and auxiliary forms of the two-star model are one law."""

import math
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import ergm

thetas = st.tuples(st.floats(-2, 2), st.floats(0.01, 2))


@st.composite
def graphs(draw, most=8):
    graph = nx.empty_graph(draw(st.integers(2, most)))
    graph.add_edges_from(draw(st.sets(st.sampled_from(list(combinations(graph, 2))))))
    return graph


@given(graphs())
def test_spin_sums_give_the_two_stars_of_the_definition(graph):
    n, ising = len(graph), ergm.TwoStarModel(len(graph), 0, 1).ising
    y = ising.spins(graph)
    pairs = ((i, j, k) for i in range(n) for j, k in combinations(set(range(n)) - {i}, 2))
    assert ising.two_stars(y) == sum(y[i, j] * y[i, k] for i, j, k in pairs)
    assert ising.edges(y) == sum(y[i, j] for i, j in combinations(range(n), 2))
    assert ising.spin_sums(y).tolist() == [2 * d - (n - 1) for _, d in graph.degree]
    assert nx.utils.graphs_equal(ising.graph(y), graph)


@given(graphs(), st.floats(-3, 3), st.floats(-3, 3))
def test_the_hamiltonian_is_the_papers_in_graphs_and_in_spins(graph, beta1, beta2):
    n, model = len(graph), ergm.TwoStarModel.from_beta(len(graph), beta1, beta2)
    two_stars = sum(math.comb(d, 2) for _, d in graph.degree)
    expected = beta2 / (n - 1) * two_stars + (beta1 + beta2 / (n - 1)) * graph.size()
    in_spins = model.ising.hamiltonian(model.ising.spins(graph)) + model.ising.constant
    assert [model.hamiltonian(graph), in_spins] == pytest.approx([expected] * 2, abs=1e-9)
    assert (model.beta1, model.beta2) == pytest.approx((beta1, beta2), abs=1e-12)


@given(graphs(6), thetas)
def test_the_line_graph_carries_the_hamiltonian(graph, theta):
    ising = ergm.TwoStarModel(len(graph), *theta).ising
    line, y = ising.line_graph(), ising.spins(graph)
    energy = sum(field * y[dyad] for dyad, field in line.nodes(data="field"))
    energy += sum(coupling * y[e] * y[f] for e, f, coupling in line.edges(data="coupling"))
    assert energy == pytest.approx(ising.hamiltonian(y), abs=1e-9)
    assert nx.utils.edges_equal(line.edges, nx.line_graph(nx.complete_graph(len(graph))).edges)


@given(graphs(5), thetas, st.integers(0, 100))
def test_both_conditionals_give_one_joint_law(graph, theta, seed):
    """P(y) p(φ | y) = f(φ) P(y | φ), with the constant that relates Z to the integral of f."""
    n, model = len(graph), ergm.TwoStarModel(len(graph), *theta)
    auxiliary, y = model.auxiliary, model.ising.spins(graph)
    phi = np.random.default_rng(seed).uniform(-1, 1, n)
    phi_given_y = stats.norm.logpdf(phi, auxiliary.phi_mean(y), auxiliary.phi_variance**0.5).sum()
    p, upper = auxiliary.edge_probabilities(phi), np.triu_indices(n, 1)
    y_given_phi = np.log(np.where(y > 0, p, 1 - p)[upper]).sum()
    constant = n / 2 * (math.log((n - 1) * theta[1] / (2 * math.pi)) - theta[1])
    constant += len(upper[0]) * math.log(2) + model.ising.constant
    assert model.hamiltonian(graph) + phi_given_y == pytest.approx(
        auxiliary.log_density(phi) + y_given_phi + constant, abs=1e-7
    )


@given(thetas, st.floats(-3, 3), st.floats(-3, 3))
def test_p_and_q_are_the_papers(theta, x, y):
    auxiliary, (theta1, theta2) = ergm.TwoStarModel(5, *theta).auxiliary, theta
    log_cosh = math.log(math.cosh(theta2 * (x + y) + theta1))
    assert auxiliary.p(x, y) == pytest.approx(theta2 / 2 * (x**2 + y**2) - log_cosh, abs=1e-9)
    assert auxiliary.q(x + y) == pytest.approx(theta2 / 4 * (x + y) ** 2 - log_cosh, abs=1e-9)


@pytest.mark.parametrize(
    ("theta", "regime", "domain", "densities", "metastable"),
    [
        ((0, 0.25), "uniqueness", "Θ11", [0.5], None),
        ((0.25, 0.25), "uniqueness", "Θ12", [0.7184885], None),
        ((-0.25, 0.25), "uniqueness", "Θ13", [0.2815115], None),
        ((0, 0.55), "non-uniqueness", "Θ2", [0.2485297, 0.7514703], None),
        ((0, 0.5), "critical", "Θ3", [0.5], None),
        ((0.02, 0.7), "uniqueness", "Θ12", [0.91312], 0.09971),
        ((-0.02, 0.7), "uniqueness", "Θ13", [0.08688], 0.90029),
        ((0.5, 0), "uniqueness", "Θ12", [special.expit(1)], None),
        ((1e6, 1e6), "uniqueness", "Θ12", [1], 0),
        ((0, 1e300), "non-uniqueness", "Θ2", [0, 1], None),
    ],
)
def test_phases(theta, regime, domain, densities, metastable):
    phase = ergm.TwoStarModel(10, *theta).phase
    assert (phase.regime, phase.domain) == (regime, domain)
    assert phase.densities == pytest.approx(densities, abs=5e-4 if metastable else 1e-6)
    assert phase.metastable_density == pytest.approx(metastable, abs=5e-4)


@given(st.floats(-3, 3), st.floats(-3, 3))
def test_roots_solve_the_equation_and_the_dominant_one_has_the_most_weight(theta1, theta2):
    phase = ergm.TwoStarModel(10, theta1, theta2).phase
    roots, grid = np.array(phase.roots), np.linspace(-1, 1, 2001)[1:-1]
    np.testing.assert_allclose(roots, np.tanh(2 * theta2 * roots + theta1), atol=1e-12)

    def weight(m):
        return theta2 * m**2 + theta1 * m + special.entr((1 + m) / 2) + special.entr((1 - m) / 2)

    assert weight(phase.magnetizations[0]) >= weight(grid).max() - 1e-12


def test_phases_keep_their_precision_at_the_extremes():
    def phase(*theta):
        return ergm.TwoStarModel(10, *theta).phase

    above = math.nextafter(0.5, 1)
    assert phase(0, above).roots[2] == pytest.approx(math.sqrt(6 * (above - 0.5)), rel=1e-9, abs=0)
    assert phase(0, math.nextafter(0.5, 0)).roots == (0.0,)
    assert phase(1e-30, 0.5).roots == pytest.approx([3e-30 ** (1 / 3)], rel=1e-9, abs=0)
    assert phase(-100, 0.25).densities == pytest.approx([math.exp(-201)], rel=1e-9, abs=0)
    assert ergm.TwoStarModel(3, 500, 500).auxiliary.log_density([1, 1, 1]) == pytest.approx(
        3 * (1500 - math.log(2) - 500)
    )


def test_the_closed_form_estimate_is_consistent():
    for theta in (0.25, 0.25), (-0.2, 0.4):
        graph = ergm.sample(ergm.TwoStarModel(1000, *theta), rng=0).graph(0)
        estimate = ergm.TwoStarModel.from_degrees(graph)
        assert (estimate.theta1, estimate.theta2) == pytest.approx(theta, abs=0.15)
        assert estimate.phase.densities[0] == pytest.approx(nx.density(graph))
    assert ergm.TwoStarModel.from_degrees(nx.karate_club_graph()).phase.domain == "Θ2"


def test_enumeration_agrees_with_a_plain_sum_over_graphs():
    model, dyads = (
        ergm.GeneralModel(4, "edges + triangle", [-0.5, 0.8]),
        list(combinations(range(4), 2)),
    )
    every, values = [], []
    for states in product([0, 1], repeat=6):
        every.append(graph := nx.empty_graph(4))
        graph.add_edges_from(dyad for dyad, on in zip(dyads, states) if on)
        values.append([graph.size(), sum(nx.triangles(graph).values()) / 3])
    weights = np.exp(np.dot(values, [-0.5, 0.8]))
    law = ergm.ExactEnumeration().law(model)
    assert law.log_partition == pytest.approx(np.log(weights.sum()))
    np.testing.assert_allclose([law.probability(g) for g in every], weights / weights.sum())
    np.testing.assert_allclose(law.mean, np.average(values, 0, weights))
    np.testing.assert_allclose(
        law.covariance, np.cov(np.transpose(values), aweights=weights, ddof=0)
    )


def test_enumeration_reaches_seven_nodes_and_refuses_eight():
    law = ergm.ExactEnumeration().law(ergm.GeneralModel(7, "edges + cycle(4)", [0.0, 0.0]))
    assert law.mean.tolist() == pytest.approx([10.5, 105 / 16])
    with pytest.raises(ergm.TooLargeError, match="28 free dyads"):
        ergm.ExactEnumeration().law(ergm.TwoStarModel(8, 0, 0.2))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ergm.TwoStarModel(10, math.nan, 0.2), "theta1 must be a finite number"),
        (lambda: ergm.TwoStarModel(0, 0, 0.2), "number of nodes"),
        (lambda: ergm.TwoStarModel(2.5, 0, 0.2), "number of nodes"),
        (lambda: ergm.TwoStarModel(nx.DiGraph([(0, 1)]), 0, 0.2), "Use GeneralModel"),
        (lambda: ergm.TwoStarModel(10, 0, -0.2).auxiliary, "need θ2 > 0"),
        (lambda: ergm.TwoStarModel(3, 0, 0.2).ising.edges(np.eye(3)), "Spins must be"),
        (lambda: ergm.TwoStarModel(3, 0, 0.2).auxiliary.log_density([0]), "3 finite numbers"),
        (lambda: ergm.TwoStarModel(10**5, 0, 0.2).ising.line_graph(), "GB of memory"),
        (lambda: ergm.TwoStarModel.from_degrees(nx.cycle_graph(5)), "not all equal"),
    ],
)
def test_bad_arguments_are_refused(make, message):
    with pytest.raises(ValueError, match=message) as caught:
        make()
    assert isinstance(caught.value, ergm.ErgmError)
