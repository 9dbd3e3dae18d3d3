"""Estimators against brute force, closed forms and known coefficients."""

import pickle
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy import optimize, special, stats

import ergm
from ergm.inference import partition
from ergm.inference.mcmle import estimator
from ergm.numerics import LogValue

KARATE = nx.karate_club_graph()
CLUSTERING = "edges + nodematch('club') + gwesp(0.25, fixed=TRUE)"
KITE = nx.Graph([(0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (3, 4), (4, 5), (5, 6)])


@pytest.fixture
def no_enumeration(monkeypatch):
    """Calling it sends even tiny networks to Monte Carlo."""

    def switch():
        monkeypatch.setattr("ergm.inference.exact.estimators.can_list", lambda space: False)
        monkeypatch.setattr(partition, "can_list", lambda space: False)

    return switch


def with_missing(graph, dyads):
    graph = graph.copy()
    graph.add_edges_from(dyads, missing=True)
    return graph


def test_enumeration_maximises_the_likelihood_of_the_observed_dyads():
    graph = with_missing(nx.lollipop_graph(3, 2), [(0, 4), (2, 4)])
    dyads, formula = list(combinations(range(5), 2)), "edges + triangle"
    values, matches = [], []
    for code in range(1024):
        other = nx.empty_graph(5)
        other.add_edges_from(dyad for k, dyad in enumerate(dyads) if code >> k & 1)
        values.append([other.size(), sum(nx.triangles(other).values()) / 3])
        matches.append(set(nx.symmetric_difference(other, graph).edges) <= {(0, 4), (2, 4)})
    values = np.array(values)
    best = optimize.minimize(
        lambda c: special.logsumexp(values @ c) - special.logsumexp(values[matches] @ c), [0, 0]
    )
    fit = ergm.fit(graph, formula)
    np.testing.assert_allclose(fit.coefficients, best.x, atol=1e-4)
    assert fit.log_likelihood == pytest.approx(-best.fun)
    assert fit.bic == pytest.approx(2 * best.fun + 2 * np.log(8))


@pytest.mark.parametrize(
    ("graph", "formula", "constraints"),
    [
        (KITE, "edges + triangle", None),
        (KITE, "edges + kstar(2)", None),
        (nx.lollipop_graph(3, 4), "edges + triangle + offset(cycle(4))", None),
        (with_missing(KITE, [(0, 3), (4, 5)]), "edges + gwesp(0.5, fixed=TRUE)", None),
        (KITE, "edges + triangle", "bd(maxout=4)"),
        (KITE, "triangle", "edges"),
        (nx.disjoint_union(nx.star_graph(4), nx.path_graph(2)), "edges + degree(2)", None),
    ],
)
def test_monte_carlo_errors_are_honest(graph, formula, constraints, no_enumeration):
    options = {"constraints": constraints, "offsets": [-np.inf] * ("offset" in formula) or None}
    exact = ergm.fit(graph, formula, **options)
    no_enumeration()
    fits = [ergm.fit(graph, formula, rng=seed, **options) for seed in range(24)]
    free = exact.standard_errors.notna()
    gaps = [((f.coefficients - exact.coefficients) / f.monte_carlo_errors)[free] for f in fits]
    likelihood_gaps = [
        (f.log_likelihood - exact.log_likelihood) / f.log_likelihood_se for f in fits
    ]
    for scores in gaps, likelihood_gaps:
        assert 0.4 < np.sqrt(np.mean(np.square(scores))) < 1.7
    mean_errors = np.mean([fit.standard_errors[free] for fit in fits], axis=0)
    np.testing.assert_allclose(mean_errors, exact.standard_errors[free], rtol=0.05)


def test_reciprocity_matches_its_closed_form():
    graph = nx.gnp_random_graph(60, 0.05, seed=1, directed=True)
    graph.add_edges_from([(v, u) for u, v in list(graph.edges)[::3]])
    mutual = ergm.summary(graph, "mutual").item()
    one_way = graph.size() - 2 * mutual
    counts = np.array([1770 - mutual - one_way, one_way, mutual])
    null, single, both = np.log(counts / [1, 2, 1] / 1770)
    fit = ergm.fit(graph, "edges + mutual", rng=0)
    gaps = fit.coefficients - [single - null, both - 2 * single + null]
    assert (gaps.abs() < 4 * fit.monte_carlo_errors).all()
    assert abs(fit.log_likelihood - counts @ [null, single, both]) < 4 * fit.log_likelihood_se < 1


def test_intervals_cover_known_coefficients_at_their_stated_rate(monkeypatch):
    # Intervals do not use the log-likelihood, which would take half the time. A low one stands in.
    monkeypatch.setattr(estimator, "log_likelihood", lambda *_: LogValue(-1e4))
    nodes = nx.empty_graph(50)
    nx.set_node_attributes(nodes, {node: node % 2 for node in nodes}, "club")
    truth = np.array([-3.6, 1.0, 0.5])
    graphs = ergm.sample(ergm.GeneralModel(nodes, CLUSTERING, truth), 200, rng=0).graphs()
    fits = [ergm.fit(graph, CLUSTERING, rng=seed) for seed, graph in enumerate(graphs)]
    scores = np.array([(fit.coefficients - truth) / fit.standard_errors for fit in fits])
    for covered in (np.abs(scores) < 1.96).sum(axis=0):
        assert stats.binomtest(covered, 200, 0.95).pvalue > 0.005
    assert stats.binomtest((np.abs(scores[:, 2]) < 1.96 * 0.75).sum(), 200, 0.95).pvalue < 0.005


def test_the_mple_is_logistic_regression_on_change_statistics():
    model = ergm.GeneralModel(KARATE, CLUSTERING, [0, 0, 0])
    dyads = list(combinations(KARATE, 2))
    rows = np.array([model.change_statistics(KARATE, *dyad) for dyad in dyads])
    signs = np.array([1 if KARATE.has_edge(*dyad) else -1 for dyad in dyads])
    best = optimize.minimize(lambda c: -special.log_expit(signs * (rows @ c)).sum(), [0, 0, 0])
    weights = special.expit(rows @ best.x) * special.expit(-rows @ best.x)
    fit = ergm.fit(KARATE, CLUSTERING, method="mple")
    np.testing.assert_allclose(fit.coefficients, best.x, atol=1e-4)
    np.testing.assert_allclose(fit.covariance, np.linalg.inv(rows.T * weights @ rows), rtol=1e-3)
    assert any("naive" in note for note in fit.notes)
    with pytest.raises(ergm.InputError, match="no log-likelihood"):
        _ = fit.aic


def test_sandwich_errors_match_the_spread_of_the_mple_and_naive_ones_do_not():
    formula = "edges + mutual"
    model = ergm.GeneralModel(nx.empty_graph(40, nx.DiGraph), formula, [-2.0, 1.5])
    graphs = ergm.sample(model, 300, rng=0).graphs()
    spread = np.std([ergm.fit(g, formula, method="mple").coefficients["mutual"] for g in graphs])
    naive, sandwich = (
        ergm.fit(graphs[0], formula, method="mple", sandwich=wanted, rng=0)
        for wanted in (False, True)
    )
    assert sandwich.standard_errors["mutual"] == pytest.approx(spread, rel=0.15)
    assert naive.standard_errors["mutual"] < 0.8 * spread
    assert not sandwich.notes


def test_continuous_covariates_on_many_nodes_give_the_exact_estimate():
    graph, x = nx.gnm_random_graph(1200, 3000, seed=0), np.random.default_rng(0).normal(size=1200)
    nx.set_node_attributes(graph, dict(enumerate(x)), "x")
    fit = ergm.fit(graph, "edges + absdiff('x')")
    gaps = np.abs(np.subtract.outer(x, x))[np.triu_indices(1200, 1)]
    probabilities = special.expit(fit.coefficients.iloc[0] + fit.coefficients.iloc[1] * gaps)
    expected = [probabilities.sum(), probabilities @ gaps]
    np.testing.assert_allclose(expected, ergm.summary(graph, "edges + absdiff('x')"), rtol=1e-7)


def test_an_estimated_decay_maximises_the_profile_likelihood():
    graph = nx.Graph([(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3), (3, 4), (0, 4), (4, 5)])
    fit = ergm.fit(graph, "edges + gwesp")
    decay = fit.coefficients["gwesp.decay"]
    below, at, above = (
        ergm.fit(graph, f"edges + gwesp({decay + shift}, fixed=TRUE)").log_likelihood
        for shift in (-0.05, 0, 0.05)
    )
    assert below < at == pytest.approx(fit.log_likelihood) and at > above


def test_a_decay_is_recovered_by_monte_carlo():
    truth = ergm.GeneralModel(300, "edges + gwesp", [-4.3, 0.7, 0.5])
    fit = ergm.fit(ergm.sample(truth, rng=0).graph(0), "edges + gwesp(0.1)", rng=0)
    assert ((fit.coefficients - truth.coefficients).abs() < 3 * fit.standard_errors).all()
    assert fit.standard_errors["gwesp.decay"] < 0.2


def test_a_weakly_determined_decay_has_honest_monte_carlo_errors():
    formula = "edges + nodematch('club') + gwesp"
    fits = [ergm.fit(KARATE, formula, rng=seed) for seed in range(8)]
    decays = np.array([fit.coefficients["gwesp.decay"] for fit in fits])
    errors = np.array([fit.monte_carlo_errors["gwesp.decay"] for fit in fits])
    assert decays.mean() == pytest.approx(0.192, abs=0.02)  # R's value
    assert 0.4 < decays.std(ddof=1) / errors.mean() < 1.8


def test_a_decay_at_its_bound_is_reported():
    graph = nx.disjoint_union_all([nx.complete_graph(3)] * 6 + [nx.path_graph(6)] * 3)
    fit = ergm.fit(graph, "edges + gwesp", rng=0)
    assert fit.coefficients["gwesp.decay"] == 0
    assert "lower bound" in fit.notes[0]


def test_several_networks_pool_their_dyads():
    fit = ergm.fit([nx.path_graph(4), nx.cycle_graph(6), nx.empty_graph(3)], "edges")
    assert fit.coefficients["edges"] == pytest.approx(special.logit(9 / 24))
    assert fit.observations == 24
    assert all(u[0] == v[0] for graph in fit.simulate(20, rng=0).graphs() for u, v in graph.edges)


def test_copies_of_a_network_multiply_its_likelihood(no_enumeration):
    one = ergm.fit([KITE], "edges + triangle")
    no_enumeration()
    four = ergm.fit([KITE] * 4, "edges + triangle", rng=0)
    assert ((four.coefficients - one.coefficients).abs() < 4 * four.monte_carlo_errors).all()
    np.testing.assert_allclose(four.standard_errors, one.standard_errors / 2, rtol=0.1)
    assert abs(four.log_likelihood - 4 * one.log_likelihood) < 4 * four.log_likelihood_se


def test_a_seed_gives_one_fit_on_any_number_of_workers_and_it_pickles():
    one, three = (ergm.fit(KARATE, CLUSTERING, workers=workers, rng=3) for workers in (1, 3))
    assert one.coefficients.equals(three.coefficients)
    assert one.log_likelihood == three.log_likelihood
    assert (one.r_hat < 1.05).all() and (one.ess > 100).all()
    draws = one.simulate(400, rng=0)
    assert draws.statistics.equals(pickle.loads(pickle.dumps(one)).simulate(400, rng=0).statistics)
    assert (draws.ess > 240).all()
    assert draws.graph(0).nodes[33]["club"] == "Officer"


def test_log_partition_of_independent_dyads_is_exact():
    found = ergm.log_partition(ergm.GeneralModel(KARATE, "edges + nodematch('club')", [-2.0, 1.0]))
    assert found.value == pytest.approx(289 * np.log1p(np.exp(-2)) + 272 * np.log1p(np.exp(-1)))
    assert found.se == 0


@pytest.mark.parametrize(
    "model",
    [
        ergm.TwoStarModel(7, 0.02, 0.7),
        ergm.GeneralModel(7, "triangle + degree(2)", [-0.4, 0.8]),
        ergm.GeneralModel(7, "edges + triangle", [0.3, -np.inf]),
    ],
    ids=repr,
)
def test_log_partition_errors_are_honest(model, no_enumeration):
    exact = ergm.log_partition(model)
    no_enumeration()
    found = [ergm.log_partition(model, rng=seed) for seed in range(15)]
    scores = [(each.value - exact.value) / each.se for each in found]
    assert exact.se == 0
    assert 0.4 < np.sqrt(np.mean(np.square(scores))) < 1.7
