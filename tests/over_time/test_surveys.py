"""Egocentric surveys. benchmarks/over_time.py checks the coverage of dependent models."""

import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import ergm
from ergm.inference.summaries.surveys import survey_problem

MIXING = "edges + nodematch('a') + nodefactor('b')"


def tables(graph, egos=None):
    egos = list(graph if egos is None else egos)
    ties = [(ego, *pair) for ego in egos for pair in graph.subgraph(graph[ego]).edges]
    return (
        pd.DataFrame([{"ego": ego, **graph.nodes[ego]} for ego in egos]),
        pd.DataFrame(
            [{"ego": ego, "alter": v, **graph.nodes[v]} for ego in egos for v in graph[ego]]
        ),
        pd.DataFrame(ties, columns=["ego", "source", "target"]),
    )


def with_attributes(graph):
    for node, data in graph.nodes(data=True):
        data.update(a="xyz"[node % 3], b=node % 2, age=node * 7 % 11)
    return graph


def test_intervals_cover_where_most_of_one_group_is_asked():
    """The few egos of the rest then make nearly all of the error."""
    rng, chances, errors = np.random.default_rng(1), np.resize([0.08, 1, 1, 1], 1000), []
    for seed in range(120):
        town = nx.fast_gnp_random_graph(1000, 0.002, seed)
        egos = np.flatnonzero(rng.random(1000) < chances).tolist()
        alters = pd.DataFrame({"ego": [ego for ego in egos for _ in town[ego]]})
        sample = ergm.EgoSample(pd.DataFrame({"ego": egos}), alters, weights=1 / chances[egos])
        fit = ergm.fit(sample, "edges", population=1000)
        errors.append((fit.coefficients.iloc[0] - logit(0.002)) / fit.standard_errors.iloc[0])
    assert np.std(errors) == pytest.approx(1, abs=0.15)


@pytest.fixture(scope="module")
def town():
    graph = nx.powerlaw_cluster_graph(60, 2, 0.6, seed=1)
    graph.add_nodes_from(range(60, 67))
    return with_attributes(graph)


@pytest.mark.parametrize(
    "formula",
    [
        "edges + nodemix('a') + absdiff('age') + nodecov(~log(age + 1)) "
        "+ nodefactor('b'):nodematch('a')",
        "degree(0:3) + degree(0:1, by='a') + degree(1:2, by='a', homophily=TRUE) + isolates",
        "concurrent(by='b') + degrange(c(0, 3), c(2, 6)) + gwdegree(0.5, fixed=TRUE) + degree1.5",
        "kstar(2:3) + kstar(2, 'a') + concurrentties + meandeg + Label(~edges, 'ties')",
        "triangle + esp(0:2) + gwesp(0.7, fixed=TRUE) + transitiveties",
    ],
)
def test_a_census_gives_the_statistics_of_the_network(town, formula):
    problem = survey_problem(ergm.EgoSample(*tables(town)), formula, None, None, len(town))
    np.testing.assert_allclose(problem.observation.values, ergm.summary(town, formula))


def test_a_census_gives_the_fit_of_the_network(town, tmp_path):
    egos, alters, _ = tables(town)
    egos.rename(columns={"ego": "ID"}).to_csv(tmp_path / "egos.csv", sep=";", index=False)
    alters.drop(columns="b").to_excel(tmp_path / "alters.xlsx", index=False)
    sample = ergm.EgoSample(tmp_path / "egos.csv", tmp_path / "alters.xlsx")
    fit, whole = ergm.fit(sample, MIXING, population=len(town)), ergm.fit(town, MIXING)
    np.testing.assert_allclose(fit.coefficients, whole.coefficients, atol=1e-6)
    np.testing.assert_allclose(fit.standard_errors, whole.standard_errors, rtol=1e-5)


def test_the_population_moves_only_the_coefficient_of_edges(town):
    sample = ergm.EgoSample(*tables(town))
    small, large = (ergm.fit(sample, MIXING, population=n) for n in (1, 10**7))
    gaps = (small.coefficients - large.coefficients).iloc[:3]
    assert gaps.tolist() == pytest.approx([math.log(1e7), 0, 0], abs=1e-6)
    for network in None, with_attributes(nx.empty_graph(6000)):
        draws = large.simulate(20, network=network, keep="degrees", rng=1)
        assert draws.degrees.mean() == pytest.approx(2 * town.size() / len(town), rel=0.03)


def test_weights_and_errors_are_those_of_a_weighted_mean():
    egos = pd.DataFrame({"w": [1, 1, 2, 4]}, pd.Index(list("abcd"), name="id"))
    sample = ergm.EgoSample(egos, pd.DataFrame({"ego": list("aaabdd")}), weights="w")
    fit, degrees, shares = ergm.fit(sample, "edges", population=1000), [3, 1, 0, 2], egos.w / 8
    assert fit.coefficients.item() == pytest.approx(logit(1.5 / 999))
    sampling = 4 / 3 * ((shares * (np.array(degrees) - 1.5)) ** 2).sum() / 1.5**2
    assert fit.standard_errors.item() ** 2 == pytest.approx(0.996 * sampling + 1 / 750, rel=0.01)


def test_intervals_cover_where_one_kind_is_sampled_three_times_as_often():
    rng, n, truth = np.random.default_rng(1), 1000, np.array([-6.8, 1.0, 0.4])
    model, chances = (
        ergm.GeneralModel(with_attributes(nx.empty_graph(n)), MIXING, truth),
        np.resize([0.1, 0.3], n),
    )
    misses = []
    for graph in ergm.sample(model, 60, rng=1).graphs():
        egos = np.flatnonzero(rng.random(n) < chances).tolist()
        sample = ergm.EgoSample(*tables(graph, egos)[:2], weights=1 / chances[egos])
        fit = ergm.fit(sample, MIXING, population=n)
        misses.append(((fit.coefficients - truth) / fit.standard_errors).to_numpy())
    assert (np.abs(np.mean(misses, axis=0)) < 0.45).all()
    assert np.std(misses) == pytest.approx(1, abs=0.2)


def test_a_survey_fit_is_saved_and_checked_against_its_degrees(town, tmp_path):
    fit = ergm.fit(ergm.EgoSample(*tables(town)), "edges + concurrent", population=500, rng=1)
    fit.save(tmp_path / "fit.ergm")
    loaded = ergm.load(tmp_path / "fit.ergm")
    assert str(loaded.summary()) == str(fit.summary())
    gof = loaded.gof(draws=50, rng=1)
    assert gof["degree"].observed[0] == pytest.approx(7 / 67) and gof["degree"].p_value.min() < 0.05
    assert gof["model"].p_value.min() > 0.2
    with pytest.raises(ergm.InputError, match="no log-likelihood"):
        _ = fit.aic


def altered(town, table, row, column, value):
    given = [each.astype(object) for each in tables(town)]
    given[table].loc[row, column] = value
    return given


@pytest.mark.parametrize(
    ("change", "formula", "words"),
    [
        ((1, 0, "a", "w"), "nodematch('a')", "alters have a = 'w', and no ego has"),
        ((1, 0, "b", 7), "nodematch('b')", "alters have b = 7"),
        ((1, 2, "a", None), "nodematch('a')", "missing in rows 3 of the alters"),
        ((0, 2, "a", None), "nodematch('a')", "'a' is missing on nodes 3"),
        ((1, 0, "ego", 99), "edges", "the egos 99"),
        ((0, 1, "ego", 0), "edges", "listed twice"),
        ((2, 0, "source", 66), "edges", "'66', whom their ego did not name"),
        (None, "gwdsp(0.5, fixed=TRUE)", "gwdsp cannot be estimated"),
        (None, "cycle(4)", "cycle cannot be estimated"),
        (None, "sociality", "sociality cannot be estimated"),
        (None, "triangle('a')", "triangle cannot be estimated"),
        (None, "nodecov(~scale(age))", "all the nodes at once"),
        (None, "gwesp", "fixed=TRUE"),
    ],
)
def test_what_a_survey_cannot_tell_is_refused(town, change, formula, words):
    with pytest.raises(ergm.InputError, match=words):
        sample = ergm.EgoSample(*(altered(town, *change) if change else tables(town)))
        ergm.fit(sample, formula, population=len(town))


def test_a_survey_needs_its_population_and_for_triangles_its_alter_ties(town):
    sample = ergm.EgoSample(*tables(town)[:2])
    with pytest.raises(ergm.InputError, match="population="):
        ergm.fit(sample, "edges")
    with pytest.raises(ergm.InputError, match="ties among each ego's alters"):
        ergm.fit(sample, "edges + triangle", population=100)
    with pytest.raises(ergm.InputError, match="no positive weight"):
        ergm.EgoSample(*tables(town), weights="b")
