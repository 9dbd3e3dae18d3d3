"""Tapered fits, against a list of all graphs and against draws from the fitted model."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy import optimize
from scipy.special import softmax

import ergm

KARATE = nx.karate_club_graph()
SMALL = nx.Graph([(0, 1), (0, 2), (1, 2), (2, 3), (1, 3), (3, 4), (4, 5)])


@pytest.fixture(scope="module")
def exact():
    """The estimate for SMALL, its log-likelihood, and its covariance from nearby refits."""
    matrices = np.zeros((2**15, 6, 6))
    matrices[:, *np.transpose(list(combinations(range(6), 2)))] = (
        np.arange(2**15)[:, None] >> np.arange(15) & 1
    )
    both = matrices + matrices.transpose(0, 2, 1)
    table = np.column_stack(
        [matrices.sum((1, 2)), np.einsum("gij,gjk,gki->g", both, both, both) / 6]
    )

    def law(values, center):
        return softmax(table @ values - (table[:, 1] - center[1]) ** 2 / (2**2 * 2))

    def solve(center):
        return optimize.fsolve(lambda x: law(x, center) @ table - center, [0.0, 0.0], xtol=1e-11)

    observed = np.array([7.0, 2.0])
    estimate = solve(observed)
    response = (
        np.transpose([solve(observed + h) - solve(observed - h) for h in 1e-4 * np.eye(2)]) / 2e-4
    )
    weights = law(estimate, observed)
    covariance = response @ np.cov(table.T, aweights=weights, bias=True) @ response.T
    return estimate, np.log(weights[(table == observed).all(axis=1)][0]), covariance


@pytest.mark.parametrize(("listed", "slack"), [(True, 1e-4), (False, 0.1)])
def test_the_fit_matches_enumeration(exact, listed, slack, monkeypatch):
    if not listed:
        monkeypatch.setattr("ergm.inference.exact.estimators.can_list", lambda space: False)
    estimate, log_likelihood, covariance = exact
    fit = ergm.fit(SMALL, "edges + triangle", taper=2, rng=1)
    errors = np.sqrt(np.diag(covariance))
    assert fit.coefficients.to_numpy()[:2] / errors == pytest.approx(estimate / errors, abs=slack)
    assert fit.standard_errors.to_numpy()[:2] == pytest.approx(errors, rel=slack)
    assert fit.log_likelihood == pytest.approx(log_likelihood, abs=slack)
    assert fit.degrees_of_freedom == 2


@pytest.fixture(scope="module")
def fit():
    return ergm.fit(KARATE, "edges + triangle", taper=2, rng=1)


def test_a_degenerate_model_fits_and_its_draws_match_the_data(fit):
    with pytest.raises(ergm.DegeneracyError, match="taper=2"):
        ergm.fit(KARATE, "edges + triangle", rng=1)
    for draws in fit.simulate(500, rng=1), ergm.sample(fit.model, 500, rng=1):
        table = draws.statistics
        assert (table.mean()[:2] - [78, 45]).abs().lt(0.2 * table.std()[:2]).all()
        assert np.allclose(table["offset(taper)"], -((table.triangle - 45) ** 2) / (4 * 45))
    assert fit.gof(rng=1)["model"].index.tolist() == ["edges", "triangle"]


def test_a_taper_that_leaves_two_phases_is_tightened(fit):
    """Under r = 2 these triangles would be either very few or all in one large clique."""
    graph = nx.gnm_random_graph(150, 110, seed=1)
    graph.add_edges_from(nx.caveman_graph(12, 4).edges)
    tightened = ergm.fit(graph, "edges + triangle", taper=2, rng=1)
    assert (fit.taper, tightened.taper) == (2, 1)
    assert "r = 2 left it with two phases" in tightened.notes[0]
    observed = tightened.model.terms.observed[1]
    triangles = ergm.sample(tightened.model, 200, rng=1).statistics.triangle
    assert np.abs(triangles - observed).max() < 4 * observed**0.5


def test_a_tapered_fit_is_saved_whole(fit, tmp_path):
    fit.save(tmp_path / "fit.ergm")
    loaded = ergm.load(tmp_path / "fit.ergm")
    assert str(loaded.summary()) == str(fit.summary())
    assert loaded.simulate(5, rng=1).statistics.equals(fit.simulate(5, rng=1).statistics)


@pytest.mark.parametrize(
    ("formula", "constraints"),
    [
        ("edges + F(~triangle, ~nodematch('club')) + kstar(2)", None),
        ("triangle + nodematch('club')", "degrees"),
        ("edges + nodematch('club') + gwesp", None),
    ],
)
def test_the_penalty_keeps_up_with_other_features(formula, constraints):
    fit = ergm.fit(KARATE, formula, constraints=constraints, taper=1.5, rng=1)
    draws, terms = fit.simulate(200, rng=1), fit.model.terms
    held = ~terms.independent_columns[:-1]
    gaps = (draws.statistics.to_numpy() - terms.observed)[:, :-1]
    penalties = (gaps**2 / (fit.taper**2 * terms.observed[:-1]))[:, held].sum(axis=1)
    assert np.allclose(draws.statistics.iloc[:, -1], -penalties, atol=1e-6)
    assert (np.abs(gaps.mean(axis=0)) < 0.3 * gaps.std(axis=0)).all()


def unobserved():
    graph = KARATE.copy()
    graph.add_edge(0, 33, missing=True)
    return graph


@pytest.mark.parametrize(
    ("graph", "formula", "options", "message"),
    [
        (KARATE, "edges + triangle", {"taper": 0}, "positive"),
        (KARATE, "edges + triangle", {"taper": True}, "positive"),
        (KARATE, "edges + triangle", {"taper": 2, "method": "mple"}, "method='mle'"),
        (KARATE, "edges", {"taper": 2}, "nothing to taper"),
        (unobserved(), "edges + triangle", {"taper": 2}, "unobserved"),
    ],
)
def test_what_cannot_be_tapered_is_refused(graph, formula, options, message):
    with pytest.raises(ergm.InputError, match=message):
        ergm.fit(graph, formula, **options)


def test_draws_on_another_network_are_refused(fit):
    with pytest.raises(ergm.InputError, match="its own network"):
        fit.simulate(network=KARATE)
