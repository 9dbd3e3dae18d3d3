"""Fits to mean statistics and durations, and graphs that have given statistics."""

import math
from unittest.mock import patch

import networkx as nx
import numpy as np
import pytest
import reference
from comparisons import by_monte_carlo
from scipy.special import expit, logit
from tiny_series import SeriesCase, Term

import ergm

EDGES = "Form(~edges) + Persist(~edges)"


def people(n):
    graph = nx.empty_graph(n)
    nx.set_node_attributes(graph, {node: "FM"[node % 2] for node in graph}, "sex")
    nx.set_node_attributes(graph, {node: 18 + node * 0.618 % 30 for node in graph}, "age")
    return graph


@pytest.mark.parametrize("case", reference.cases("targets", "fits"))
def test_target_fits_are_those_of_r(case):
    fit = ergm.fit(
        reference.network(case["network"]), case["formula"], targets=case["targets"], rng=1
    )
    expected, errors = np.array(case["coef"], float), np.array(case["se"])
    finite, tolerance = np.isfinite(expected), 1e-4 if case["exact"] else 0.2
    assert fit.coefficients[~finite].tolist() == expected[~finite].tolist()
    assert (np.abs(fit.coefficients[finite] - expected[finite]) < tolerance * errors[finite]).all()
    np.testing.assert_allclose(fit.standard_errors[finite], errors[finite], rtol=tolerance)
    if case["loglik"] is not None:
        assert fit.log_likelihood == pytest.approx(case["loglik"], abs=0.5 * 5 * tolerance)


@pytest.mark.parametrize("case", reference.cases("temporal", "equilibrium"))
def test_equilibria_have_their_closed_form(case):
    graph = reference.network(case["network"])
    for targets in case["targets"], None:
        fit = ergm.fit(graph, case["formula"], targets=targets, duration=case["duration"], rng=1)
        assert fit.coefficients.to_dict() == pytest.approx(dict(zip(case["names"], case["coef"])))


@pytest.mark.parametrize(
    ("formula", "targets", "options"),
    [
        ("edges + triangle", [6.5, 1.7], {}),
        ("edges + triangle", [4.0, 0.3], {}),
        ("edges + triangle", {"triangle": 0, "edges": 4.2}, {}),
        ("edges + kstar(2)", [5.0, 6.9], {}),
        ("edges + isolates", [3.5, 1.2], {"constraints": "bd(maxout=2)"}),
        ("edges + nodematch('sex') + offset(triangle)", [5.5, 1.5], {"offsets": [-np.inf]}),
    ],
)
def test_the_mean_statistics_are_the_targets(formula, targets, options):
    exact = ergm.fit(people(6), formula, targets=targets, rng=1, **options)
    means = ergm.ExactEnumeration().law(exact.model).mean
    assert means[exact.targets.index].to_dict() == pytest.approx(exact.targets.to_dict(), abs=1e-6)
    assert exact.targets.sum() == sum(targets.values() if isinstance(targets, dict) else targets)
    with by_monte_carlo():
        fit = ergm.fit(people(6), formula, targets=targets, rng=1, **options)
        assert fit.log_likelihood == pytest.approx(
            exact.log_likelihood, abs=5 * fit.log_likelihood_se + 0.02
        )
    assert "Monte Carlo" in fit.method
    assert np.allclose(fit.coefficients, exact.coefficients, 0, 0.2 * exact.standard_errors.min())


def test_independent_targets_are_fitted_exactly_even_on_a_boundary():
    fit = ergm.fit(people(100), "edges + nodematch('sex')", targets=[60.5, 0])
    assert fit.coefficients.tolist() == pytest.approx([logit(60.5 / 2500), -np.inf])
    assert "is 0 in the targets" in fit.notes[0]
    fit = ergm.fit(
        people(100),
        "edges + absdiff('age') + offset(nodematch('sex'))",
        targets=[60.5, 200],
        offsets=[-1],
    )
    table, ages = (
        fit.tie_probabilities().reset_index(),
        np.array([x for _, x in people(100).nodes(data="age")]),
    )
    assert "observed" not in table
    assert table.probability @ np.abs(ages[table.source] - ages[table.target]) == pytest.approx(200)


def test_the_ties_of_the_graph_are_only_a_start():
    start = nx.compose(people(30), nx.complete_graph(10))
    start.add_edge(20, 21, missing=True)
    fits = [ergm.fit(graph, "edges + concurrent", targets=[15, 8], rng=1) for graph in (start, 30)]
    assert (
        np.abs(fits[0].coefficients - fits[1].coefficients) < 0.2 * fits[1].standard_errors
    ).all()
    assert "no network to explain" in str(ergm.compare(*fits))


@pytest.mark.parametrize(
    ("n", "formula", "targets", "words"),
    [
        (10, "edges", [46], "edges = 46"),
        (10, "edges", [-1], "edges = -1"),
        (40, "edges + nodematch('sex')", [20, 25], "edges = 20, nodematch.sex = 25"),
        (40, "edges + meandeg", [20, 2], "edges = 20, meandeg = 2"),
        (40, "edges + concurrent", [10, 30], "concurrent = 30"),
        (40, "edges + triangle", [20, -0.5], "triangle = -0.5"),
        (5, "edges + triangle", [3, 3.1], "triangle = 3.1"),
    ],
)
def test_impossible_targets_are_named(n, formula, targets, words):
    with pytest.raises(ergm.InputError, match=f"No graph .*{words}"):
        ergm.fit(people(n), formula, targets=targets, rng=1)


@pytest.mark.parametrize(
    ("graph", "formula", "targets", "options"),
    [
        (people(300), "edges + nodematch('sex') + concurrent + degrange(4)", [120, 20, 50, 0], {}),
        (people(80), "edges + triangle + degree(1)", [120, 40, 15], {}),
        (people(50), "edges + kstar(2)", [40, 30], {"constraints": "bd(maxout=2)"}),
        (nx.empty_graph(40, nx.DiGraph), "edges + mutual + ttriple", [90, 30, 20], {}),
        (nx.davis_southern_women_graph(), "edges + b1star(2)", [50, 70], {}),
        (nx.cycle_graph(30), "triangle", [4], {"constraints": "degrees"}),
    ],
)
def test_annealing_meets_whole_targets_exactly(graph, formula, targets, options):
    found = ergm.anneal(graph, formula, targets, rng=1, **options)
    assert ergm.summary(found, formula).tolist() == targets
    assert dict(found.nodes(data=True)) == dict(graph.nodes(data=True))


def test_annealing_comes_within_a_tie_of_other_targets_and_obeys_offsets():
    formula = "edges + absdiff('age') + offset(nodematch('sex'))"
    found = ergm.anneal(people(100), formula, [60.5, 200.0], offsets=[-np.inf], rng=1)
    edges, gaps, matches = ergm.summary(found, formula)
    assert edges in (60, 61) and abs(gaps - 200) < 7 and matches == 0
    with pytest.raises(ergm.InputError, match=r"No graph .*degree1 = 7"):
        ergm.anneal(20, "degree(1) + concurrent", [7, 0], rng=1)


@pytest.mark.parametrize(
    ("duration", "lasting"), [(5, math.log(4)), (1, -np.inf), (1.5, -math.log(2))]
)
def test_short_durations_are_exact_where_the_shortcut_is_far_off(duration, lasting):
    fit = ergm.fit(
        20, "Form(~edges) + Diss(~edges)", targets={"edges": 57}, duration=duration, rng=1
    )
    assert fit.coefficients.tolist() == pytest.approx([logit(0.3 / (duration * 0.7)), -lasting])


def test_each_kind_of_tie_has_its_own_duration():
    formula = "Form(~edges + nodematch('sex')) + Persist(~edges + nodematch('sex'))"
    fit = ergm.fit(
        people(60), formula, targets=[90, 30], duration={"edges": 8, "nodematch.sex": 4}, rng=1
    )
    forming, lasting = expit(np.cumsum(fit.coefficients.to_numpy().reshape(2, 2), axis=1))
    ties = [900, 870] * forming / (forming + 1 - lasting)
    assert ties == pytest.approx([60, 30])
    assert [ties.sum() / (ties @ (1 - lasting)), 1 / (1 - lasting[1])] == pytest.approx([8, 4])
    with patch("ergm.inference.summaries.equilibrium.has_closed_form", lambda _: False):
        simulated = ergm.fit(people(60), formula, targets=[90, 30], duration=[8, 4], rng=1)
    assert (np.abs(simulated.coefficients - fit.coefficients) < 0.2 * fit.standard_errors).all()
    np.testing.assert_allclose(simulated.standard_errors, fit.standard_errors, rtol=0.25)


def test_a_dependent_equilibrium_is_that_of_the_listed_transitions():
    terms = Term("Form", "edges"), Term("Form", "isolates"), Term("Persist", "edges")
    case = SeriesCase("undirected", terms, seed=1)
    counts = np.column_stack(
        [case.graphs.sum(axis=(1, 2)) / 2, (case.graphs.sum(axis=2) == 0).sum(axis=1)]
    )

    def means_at(coefficients):
        steps = np.array([case.law(code, 1, np.array(coefficients)) for code in range(1024)])
        return np.linalg.matrix_power(steps, 64)[0] @ counts

    targets = means_at(truth := [-0.8, 0.9, -math.log(2)])
    fit = ergm.fit(5, case.formula, targets=targets, duration=1.5, rng=1)
    assert (np.abs(fit.coefficients - truth) < 4 * fit.monte_carlo_errors + 1e-9).all()
    assert (fit.monte_carlo_errors < 0.08 * fit.standard_errors).all()
    shortcut = ergm.fit(5, "edges + isolates", targets=targets).coefficients - [math.log(1.5), 0]
    assert (np.abs(shortcut - truth[:2]).to_numpy() > 4 * fit.monte_carlo_errors[:2]).any()


def test_the_model_of_an_equilibrium_starts_in_it_also_once_loaded(tmp_path):
    fit = ergm.fit(1000, EDGES, targets=[800], duration=20, rng=1)
    fit.save(tmp_path / "fit.ergm")
    loaded = ergm.load(tmp_path / "fit.ergm")
    assert str(loaded.summary()) == str(fit.summary())
    table = ergm.evolve(loaded.model, 30, monitor="edges + mean.age", rng=1).statistics
    np.testing.assert_allclose(table, np.tile([800, 20], (31, 1)), rtol=0.15)
    assert loaded.targets.to_dict() == {"edges": 800}


@pytest.mark.parametrize(
    ("formula", "options", "error", "words"),
    [
        (
            EDGES,
            {"targets": [150], "duration": 2},
            ergm.NoEstimateError,
            "faster than they can form",
        ),
        (EDGES, {"targets": [20], "duration": 0.5}, ergm.InputError, "from 1 to"),
        (EDGES, {"targets": [20]}, ergm.InputError, "duration=50"),
        ("edges", {"targets": [20], "duration": 5}, ergm.InputError, "in Form, Persist or Diss"),
        (EDGES, {"targets": {"edge": 20}, "duration": 5}, ergm.InputError, "no target 'edge'"),
        ("edges + gwesp", {"targets": [20, 3]}, ergm.InputError, "fixed=TRUE"),
        ("edges", {"targets": [20], "method": "bayes"}, ergm.InputError, "method='mle'"),
        ("edges + triangle", {"targets": [20]}, ergm.InputError, "needs 2 targets"),
        ("hamming + triangle", {"targets": [20, 2]}, ergm.InputError, "reads the observed ties"),
    ],
)
def test_bad_summaries_are_refused(formula, options, error, words):
    with pytest.raises(error, match=words):
        ergm.fit(20, formula, rng=1, **options)
