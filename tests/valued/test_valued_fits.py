"""Fits to valued networks, and all that follows from them."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import reference
from scipy import stats
from scipy.special import comb, logsumexp

import ergm
from ergm.cli import main

QUICK = {"rng": 1, "progress": False}
KARATE = nx.karate_club_graph()
MATRIX = np.array([[0, 2, 0], [3, 0, 1], [0, 0, 0]])
PAIRS = "sum + nonzero + mutual"


@cache
def ratings(unobserved=()):
    nodes = nx.empty_graph(12, nx.DiGraph)
    options = {"response": "rating", "reference": "Binomial(3)"}
    graph = ergm.sample(
        ergm.GeneralModel(nodes, PAIRS, [-0.4, -1, 0.8], **options), **QUICK
    ).graph()
    graph.add_edges_from(unobserved, missing=True)
    return graph, options


@cache
def fitted(unobserved=()):
    graph, options = ratings(unobserved)
    return ergm.fit(graph, PAIRS, **options, **QUICK)


def pair_law(coefficients):
    """The log-probability of each two values of a pair, under `PAIRS`."""
    a, b = np.mgrid[:4, :4]
    terms = np.array([a + b, np.sign(a) + np.sign(b), np.minimum(a, b)])
    logs = np.tensordot(coefficients, terms, 1) + np.log(comb(3, a) * comb(3, b))
    return logs - logsumexp(logs)


def pair_likelihood(graph, coefficients):
    values = nx.to_numpy_array(graph, weight="rating").astype(int)
    return pair_law(coefficients)[values, values.T][np.triu_indices(len(values), 1)].sum()


@pytest.mark.parametrize("case", reference.cases("valued", "fits"))
def test_fits_agree_with_r(case):
    graph = reference.network(case["network"])
    options = {"response": case["response"], "reference": case["reference"]}
    fit, known = ergm.fit(graph, case["formula"], **options, **QUICK), case.get("direct", case)
    assert list(fit.coefficients.index) == case["names"]
    gaps = np.abs(fit.coefficients - known["coef"]) / known["se"]
    assert gaps.max() < (1e-6 if case["exact"] else 0.2)
    np.testing.assert_allclose(
        fit.standard_errors, known["se"], rtol=1e-6 if case["exact"] else 0.15
    )
    if case["exact"]:
        assert fit.log_likelihood == pytest.approx(case["loglik_absolute"], abs=1e-6)
    else:
        null = ergm.GeneralModel(graph, "sum", [0], **options)
        relative = fit.log_likelihood - null.hamiltonian(graph) + ergm.log_partition(null).value
        error = np.hypot(fit.log_likelihood_se, case["loglik_se"])
        assert relative == pytest.approx(known["loglik"], abs=4 * error)


def test_the_likelihood_is_absolute():
    fit = ergm.fit(MATRIX, "sum", response="weight", reference="Binomial(3)")
    assert fit.coefficients["sum"] == pytest.approx(-np.log(2))
    assert fit.log_likelihood == pytest.approx(
        stats.binom.logpmf([2, 0, 3, 1, 0, 0], 3, 1 / 3).sum()
    )
    pooled = ergm.fit([MATRIX, MATRIX], "sum", reference="Poisson")
    assert pooled.coefficients["sum"] == pytest.approx(0, abs=1e-9)


def test_counts_from_ones_to_a_million_are_fitted_as_a_poisson_regression():
    rng = np.random.default_rng(0)
    x = np.linspace(-2, 2, 12)
    counts = rng.poisson(np.exp(6 + 2 * (x[:, None] + x))) * (off := ~np.eye(12, dtype=bool))
    graph = nx.from_numpy_array(counts, create_using=nx.DiGraph)
    nx.set_node_attributes(graph, dict(enumerate(x)), "x")
    fit = ergm.fit(graph, "sum + nodecov('x')", reference="Poisson")
    design = np.column_stack([np.ones(132), (x[:, None] + x)[off]])
    means = np.exp(design @ fit.coefficients)
    np.testing.assert_allclose(means @ design, counts[off] @ design, rtol=1e-8)
    np.testing.assert_allclose(fit.covariance, np.linalg.inv(design.T * means @ design), rtol=1e-5)
    assert fit.log_likelihood == pytest.approx(stats.poisson.logpmf(counts[off], means).sum())
    np.testing.assert_allclose(fit.expected_values().expected_value, means, rtol=1e-7)


@pytest.mark.parametrize(("mean", "sd"), [(1000, 0.1), (0, 1e4), (0, 1e-4)])
def test_normal_values_are_fitted_on_any_scale(mean, sd):
    values = np.random.default_rng(0).normal(mean, sd, (9, 9)) * (off := ~np.eye(9, dtype=bool))
    fit = ergm.fit(values, "sum + sum(pow=2)", reference="StdNormal")
    best = stats.norm(values[off].mean(), values[off].std())
    assert fit.log_likelihood == pytest.approx(best.logpdf(values[off]).sum(), abs=1e-4)


def test_a_level_without_ties_gets_an_infinite_coefficient_and_no_ties():
    graph = KARATE.copy()
    graph.add_nodes_from([34, 35], club="New")
    fit = ergm.fit(graph, "sum + nonzero + nodefactor('club')", reference="Poisson")
    assert fit.coefficients["nodefactor.sum.club.New"] == -np.inf
    without = ergm.fit(KARATE, "sum + nonzero + nodefactor('club')", reference="Poisson")
    assert fit.log_likelihood == pytest.approx(without.log_likelihood)
    assert not fit.simulate(20, **QUICK).degrees[:, 34:].any()


@pytest.mark.parametrize(
    ("formula", "options", "error", "message"),
    [
        ("sum", {"response": "weight"}, ergm.InputError, "needs a reference"),
        ("sum", {"reference": "DiscUnif(1, 7)"}, ergm.InputError, r"dyad \(.*\) has no tie"),
        ("sum", {"reference": "Poisson", "constraints": "edges"}, ergm.InputError, "fix dyads"),
        ("sum + sum(pow=2)", {"reference": "Poisson"}, ergm.NoEstimateError, "leave no law"),
        ("sum + nonzero + nodecovar", {"reference": "Poisson"}, ergm.NoEstimateError, "'sqrt'"),
        ("sum + nonzero", {"reference": "Unif(0, 8)"}, ergm.NoEstimateError, "no single value"),
        (
            "sum + nonzero + B(~triangle, 'nonzero')",
            {"reference": "Poisson"},
            ergm.DegeneracyError,
            "values average .* among all 34 nodes",
        ),
    ],
)
def test_what_has_no_estimate_is_refused(formula, options, error, message):
    with pytest.raises(error, match=message):
        ergm.fit(KARATE, formula, **options, **QUICK)


def test_a_monte_carlo_fit_matches_the_exact_law_of_pairs():
    fit, graph = fitted(), ratings()[0]
    exact = pair_likelihood(graph, fit.coefficients)
    assert fit.log_likelihood == pytest.approx(exact, abs=4 * fit.log_likelihood_se + 0.005)
    for step in (
        0.1 * np.vstack([np.linalg.cholesky(fit.covariance).T] * 2) * np.repeat([[1], [-1]], 3, 0)
    ):
        assert pair_likelihood(graph, fit.coefficients + step) < exact + 0.003


def test_expected_values_match_the_exact_law_of_pairs():
    fit = fitted(((0, 1), (2, 3), (3, 2)))
    law, values = np.exp(pair_law(fit.coefficients)), np.arange(4)
    back = fit.network.to_networkx(fit.network.edges, fit.network.values).get_edge_data(1, 0)
    given = law[:, back["rating"] if back else 0]
    means = [values @ given / given.sum(), values @ law.sum(axis=1), values @ law.sum(axis=1)]
    # The reverse of (1, 0) is unobserved, and its own value must not count.
    found = fit.expected_values([(0, 1), (2, 3), (1, 0)], draws=1500, **QUICK)
    assert (np.abs(found.expected_value - means) <= 4 * found.monte_carlo_error + 1e-9).all()
    assert found.monte_carlo_error.max() < 0.05
    assert found.observed.isna().tolist() == [True, True, False]
    tied = fit.tie_probabilities([(0, 1)], **QUICK).probability.item()
    assert tied == pytest.approx(1 - given[0] / given.sum())


def test_a_posterior_matches_the_exact_one():
    graph, options = ratings()
    posterior = ergm.fit(graph, PAIRS, method="bayes", **options, **QUICK)
    rng, fit = np.random.default_rng(0), fitted()
    guide = stats.multivariate_t(fit.coefficients, fit.covariance, df=5, seed=rng)
    points = guide.rvs(3000)
    logs = [pair_likelihood(graph, point) - point @ point / 200 for point in points]
    weights = np.exp(logs - guide.logpdf(points) - fit.log_likelihood)
    spreads = np.sqrt(np.diag(np.cov(points.T, aweights=weights)))
    gaps = posterior.coefficients - np.average(points, axis=0, weights=weights)
    assert np.abs(gaps / spreads).max() < 0.2
    np.testing.assert_allclose(posterior.standard_errors, spreads, rtol=0.15)
    assert posterior.simulate(2, **QUICK).to_sparse(1).max() == 3


def test_a_posterior_stays_where_the_law_exists():
    """Under a flat prior, exp(sum) would have a beta law, whose tail reaches the edge at 1."""
    posterior = ergm.fit(
        np.array([[0, 9], [4, 0]]), "sum", reference="Geometric", method="bayes", **QUICK
    )
    assert posterior.draws["sum"].max() < 0
    law = stats.beta(13, 3)
    assert np.exp(posterior.draws["sum"]).mean() == pytest.approx(law.mean(), abs=0.2 * law.std())


def test_goodness_of_fit_counts_values_and_strengths():
    fit = ergm.fit(KARATE, "sum", reference="Poisson")
    gof = fit.gof(draws=60, **QUICK)
    assert list(gof) == ["values", "strength", "degree", "model"]
    counts = pd.Series([w for *_, w in KARATE.edges(data="weight")]).value_counts()
    assert gof["values"].observed.to_dict() == {**counts, "no tie": 483}
    assert gof["values"].p_value["no tie"] < 0.05
    strengths = pd.Series(dict(KARATE.degree(weight="weight"))) // 10 * 10
    assert gof["strength"].observed[lambda x: x > 0].to_dict() == strengths.value_counts().to_dict()
    heaviest = fit.gof(lambda graph: graph.size("weight"), draws=5, **QUICK)
    assert heaviest["lambda"].observed.item() == 231
    plt.switch_backend("agg")
    assert len(ergm.plots.gof(gof)) == len(ergm.plots.networks(fit, rng=1)) == 4
    plt.close("all")


def test_models_are_compared_only_where_that_has_meaning():
    def compared(*models):
        return str(ergm.compare(*(ergm.fit(KARATE, f, reference=r) for f, r in models)))

    assert "Chi-squared" in compared(("sum", "Poisson"), ("sum + nonzero", "Poisson"))
    assert "not nested" in compared(
        ("sum + atleast(2)", "Poisson"), ("sum + nonzero + CMP", "Poisson")
    )
    assert "references differ" in compared(("sum", "Poisson"), ("sum + nonzero", "Geometric"))
    assert "only one has values" in compared(("edges", None), ("sum", "Poisson"))


def test_executors_and_checkpoints_give_the_same_fit(tmp_path):
    graph, options = ratings()
    with ThreadPoolExecutor(2) as executor:
        for extra in {"executor": executor}, {"checkpoint": tmp_path}, {"checkpoint": tmp_path}:
            again = ergm.fit(graph, PAIRS, **options, **extra, **QUICK)
            assert again.coefficients.equals(fitted().coefficients)


def test_fits_and_draws_are_saved_and_exported_with_their_values(tmp_path):
    fitted().save(tmp_path / "fit.ergm")
    fit = ergm.load(tmp_path / "fit.ergm")
    assert str(fit.summary()) == str(fitted().summary())
    assert "rating, with the Binomial(3) reference" in str(fit.summary())
    (draws := fit.simulate(3, **QUICK)).save(tmp_path / "draws.ergm")
    draws.to_graphml(tmp_path / "draw.graphml", 2)
    exported = nx.read_graphml(tmp_path / "draw.graphml", node_type=int)
    for graph in ergm.load(tmp_path / "draws.ergm").graph(2), exported:
        assert nx.utils.edges_equal(graph.edges(data=True), draws.graph(2).edges(data=True))
        assert ergm.summary(graph, PAIRS, response="rating").tolist() == [*draws.statistics.iloc[2]]


def test_files_of_version_3_stay_readable():
    folder = Path(__file__).parents[1] / "io" / "versions"
    fit, draws = (ergm.load(folder / f"valued-{name}-3.ergm") for name in ("fit", "draws"))
    assert fit.coefficients["sum"] == pytest.approx(-np.log(2))
    assert fit.expected_values().observed.tolist() == [2, 0, 3, 1, 0, 0]
    assert [draws.to_sparse(k).sum() for k in range(4)] == draws.statistics["sum"].tolist()


@pytest.mark.parametrize(
    ("text", "response", "total"),
    [
        ("from,to,calls\na,b,2\nb,c,-5\n", "calls", -3),
        ("From;To;Year;Calls\na;b;1990;2,5\nb;c;1990;0\n", "calls", 2.5),
        ("a,b,2\nb,c,5\n", "calls", 7),
        (",a,b\na,0,1\nb,4,0\n", "calls", 5),
        ("from,to,calls\na,b,2\nb,c,NA\n", "calls", 2),
        ("from,to,calls\na,b,2\na,b,2\n", "calls", "listed more than once"),
        ("from,to,calls\na,b,2\nb,c,\n", "calls", "is blank"),
        ("from,to\na,b\nb,c\n", "calls", "no column of values"),
        ("from,to,calls\na,b,2\n", "cals", "Did you mean 'calls'"),
    ],
)
def test_values_are_read_from_files(text, response, total, tmp_path):
    (path := tmp_path / "ties.csv").write_text(text)
    if isinstance(total, str):
        with pytest.raises(ergm.InputError, match=total):
            ergm.summary(path, "sum", response=response)
    else:
        for source in path, ergm.read_network(path, response=response):
            assert ergm.summary(source, "sum", response=response).item() == total


def test_the_command_line_fits_and_reports(tmp_path, capsys):
    nx.write_graphml(KARATE, path := tmp_path / "karate.graphml")
    model = [str(path), "sum + nonzero", "--response", "weight", "--reference", "Poisson"]
    outputs = ["--save", str(tmp_path / "fit.ergm"), "--report", str(tmp_path / "report.html")]
    assert main(["fit", *model, *outputs, "--json", "--draws", "40"]) == 0
    printed = json.loads(capsys.readouterr().out)
    fit = ergm.fit(KARATE, "sum + nonzero", reference="Poisson")
    assert printed["log_likelihood"] == pytest.approx(fit.log_likelihood)
    assert "Nodes by strength" in (tmp_path / "report.html").read_text()
    assert main(["sample", "5", "sum", "--reference", "Geometric", "--coefficients", "0"]) == 2
    assert "leave no law" in capsys.readouterr().err
