"""Series: their statistics, fits and predictions."""

import math

import networkx as nx
import numpy as np
import pytest
import reference
from scipy import sparse
from scipy.special import expit, logit

import ergm

EDGES = "Form(~edges) + Persist(~edges)"


def wave(edges, nodes=(1, 2, 3, 4), missing=(), **attributes):
    graph = nx.Graph()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(edges)
    graph.add_edges_from(missing, missing=True)
    for name, values in attributes.items():
        nx.set_node_attributes(graph, dict(zip(nodes, values)), name)
    return graph


FIRST, SECOND = wave([(1, 2), (2, 3)]), wave([(1, 2), (3, 4)])


@pytest.fixture(scope="module")
def waves():
    start = ergm.datasets.karate_club()
    formula = "Form(~edges + gwesp(0.25, fixed=TRUE)) + Persist(~edges + nodematch('club'))"
    run = ergm.evolve(ergm.TemporalModel(start, formula, [-4, 0.5, 0.3, 0.8]), 3, rng=1)
    return [run.graph(0, step) for step in range(4)]


def series_of(case):
    return ergm.NetSeries([reference.network(name) for name in case["networks"]])


@pytest.mark.parametrize("case", reference.cases("temporal", "statistics"))
def test_statistics_are_those_of_r(case):
    found = ergm.summary(series_of(case), case["formula"])
    assert list(found.index) == case["names"]
    np.testing.assert_allclose(found, case["values"])


@pytest.mark.parametrize("case", reference.cases("temporal", "fits"))
def test_series_fits_are_those_of_r(case):
    fit, tolerance = (
        ergm.fit(series_of(case), case["formula"], rng=1),
        1e-4 if case["exact"] else 0.2,
    )
    assert list(fit.coefficients.index) == case["names"]
    assert (np.abs(fit.coefficients - case["coef"]) < tolerance * np.array(case["se"])).all()
    np.testing.assert_allclose(fit.standard_errors, case["se"], rtol=tolerance)
    error = math.hypot(fit.log_likelihood_se, case.get("loglik_se", 1e-6))
    assert fit.log_likelihood == pytest.approx(case["loglik"], abs=4 * error)
    assert fit.method.startswith("exact") == case["exact"]


def test_each_operator_sees_its_own_network():
    formula = " + ".join(f"{x}(~edges + isolates)" for x in ("Form", "Persist", "Change", "Diss"))
    found = ergm.summary(ergm.NetSeries([FIRST, SECOND]), formula)
    assert found.tolist() == [3, 0, 1, 2, 2, 1, -1, -2]


def test_two_small_waves_have_their_closed_form():
    fit = ergm.fit(ergm.NetSeries([FIRST, SECOND]), EDGES)
    assert fit.coefficients.tolist() == pytest.approx([-math.log(3), 0], abs=1e-7)
    assert fit.observations == 6


def test_waves_align_by_label_with_their_covariates():
    distances = np.add.outer(10.0 ** np.arange(4), 10.0 ** np.arange(4))
    formula = "Form(~edgecov('d') + sociality) + Change(~edgecov('s'))"
    found = []
    for order in [0, 1, 2, 3], [2, 0, 3, 1]:
        later = wave(SECOND.edges, np.add(order, 1).tolist())
        later.graph["d"] = distances[np.ix_(order, order)]
        later.graph["s"] = sparse.csr_array(later.graph["d"])
        found.append(ergm.summary(ergm.NetSeries([FIRST, later]), formula).tolist())
    assert found == [[11 + 110 + 1100, 2, 2, 1, 110 + 1100]] * 2


def test_only_nodes_of_both_waves_count():
    later = wave([(1, 2), (3, 5), (1, 3)], nodes=(5, 1, 2, 3))
    fit = ergm.fit(ergm.NetSeries([wave([(1, 2), (2, 3), (3, 4)]), later]), "Change(~edges)")
    assert fit.observations == 3 and fit.coefficients.iloc[0] == pytest.approx(math.log(2))
    assert "join 1 time and leave 1 time" in fit.notes[0]
    assert set(fit.model.network.labels) == {1, 2, 3, 5}


def test_attributes_go_by_wave_and_lacking_ones_come_from_a_neighbour():
    first = wave([], x=[1, 1, 1, 1], y=[1, 2, 3, 4])
    series = ergm.NetSeries(
        [first, wave([(1, 2)], x=[10, 20, 0, 0]), wave([(3, 4)], x=[0, 0, 5, 7])]
    )
    assert ergm.summary(series, "Cross(~nodecov('x') + nodecov('y'))").tolist() == [42, 10]


def test_an_unobserved_dyad_is_left_out_of_both_its_transitions():
    series = ergm.NetSeries(
        [FIRST, wave([(3, 4), (2, 3)], missing=[(1, 2)]), wave([(1, 2), (1, 4)])]
    )
    fit = ergm.fit(series, EDGES)
    assert fit.observations == 10
    assert fit.coefficients.tolist() == pytest.approx([logit(2 / 7), logit(1 / 3)])
    assert "leave out 1 dyad whose earlier state" in fit.notes[0]


def test_a_dyad_that_was_last_unobserved_gets_no_prediction():
    series = ergm.NetSeries([FIRST, wave([(1, 2), (3, 4)], missing=[(1, 3)])])
    table = ergm.fit(series, EDGES).tie_probabilities()
    assert table.probability.isna().sum() == 1 and math.isnan(table.probability[1, 3])


def test_coefficients_by_wave_are_those_of_separate_fits(waves):
    series = ergm.NetSeries(dict(zip([2001, 2002, 2004, 2005], waves)))
    fit = ergm.fit(series, "Form(~edges, lm=~0 + factor(.Time)) + Diss(~edges, lm=~.TimeDelta > 1)")
    apart = [ergm.fit(ergm.NetSeries(waves[k : k + 2]), EDGES).coefficients for k in range(3)]
    assert fit.coefficients.index[1] == "Form(factor(.Time)2004)~edges"
    assert fit.coefficients.iloc[:3].tolist() == pytest.approx([each.iloc[0] for each in apart])
    assert -fit.coefficients.iloc[3:].sum() == pytest.approx(apart[1].iloc[1])
    assert list(fit.gof(draws=5, rng=1)["changes"].index[:2]) == ["formed 2002", "formed 2004"]
    with pytest.raises(ergm.InputError, match="says nothing of the waves after"):
        fit.simulate()


def test_a_trend_goes_on_into_the_next_wave(waves):
    fit = ergm.fit(ergm.NetSeries(waves), "Form(~edges, lm=~.Time) + Persist(~edges)")
    table, (level, slope, lasting) = fit.tie_probabilities(), fit.coefficients
    assert table.previous.sum() == waves[-1].size()
    expected = np.where(table.previous, expit(lasting), expit(level + 4 * slope))
    np.testing.assert_allclose(table.probability, expected)
    after_first = fit.tie_probabilities(network=waves[0])
    assert after_first.previous.sum() == waves[0].size()
    own = fit.tie_probabilities(network=ergm.NetSeries(waves))
    assert own.probability.sum() == pytest.approx(own.observed.sum())


def test_a_level_that_the_last_wave_lacks_keeps_its_coefficient(tmp_path):
    nodes = range(8)
    second = wave([(0, 1), (0, 2), (4, 5), (2, 3), (1, 6)], nodes, s=list("aabbccaa"))
    series = ergm.NetSeries(
        [wave([], nodes), second, wave([(0, 1), (3, 4), (0, 7)], nodes, s=list("bbbbcccc"))]
    )
    fit = ergm.fit(series, "Cross(~edges + nodefactor('s'))")
    expected = expit(fit.coefficients @ [1, 1, 1])
    assert fit.tie_probabilities([(0, 7)]).probability.item() == pytest.approx(expected)
    fit.simulate(2, rng=1).save(tmp_path / "draws.ergm")
    assert ergm.load(tmp_path / "draws.ergm").model.edge_probability(
        nx.empty_graph(8), 0, 7
    ) == pytest.approx(expected)


def test_a_dependent_fit_is_checked_compared_saved_and_followed(waves, tmp_path):
    series, formula = (
        ergm.NetSeries(waves),
        "Form(~edges + gwesp(0.25, fixed=TRUE)) + Persist(~edges)",
    )
    fit = ergm.fit(series, formula, rng=1)
    assert abs(fit.coefficients.iloc[1] - 0.5) < 3 * fit.standard_errors.iloc[1]
    assert fit.gof(draws=40, rng=1)["model"].p_value.min() > 0.3
    assert ergm.compare(ergm.fit(series, EDGES), fit).tests.p_value.item() < 0.01
    other = ergm.fit(ergm.NetSeries([nx.empty_graph(34), *waves[1:]]), EDGES)
    assert "the earlier waves differ" in str(ergm.compare(other, fit))
    fit.save(tmp_path / "fit.ergm")
    loaded = ergm.load(tmp_path / "fit.ergm")
    assert str(loaded.summary()) == str(fit.summary())
    assert isinstance(loaded.model, ergm.TemporalModel)
    first, second = (ergm.evolve(each.model, 3, rng=1).statistics for each in (fit, loaded))
    assert first.equals(second) and first.edges[0, 0] == waves[-1].size()


def test_a_decay_is_estimated_within_an_operator(waves):
    fit = ergm.fit(ergm.NetSeries(waves), "Form(~edges + gwesp) + Persist(~edges)", method="mple")
    assert list(fit.coefficients.index[1:3]) == ["Form(1)~gwesp", "Form(1)~gwesp.decay"]
    assert ergm.evolve(fit.model, 2, rng=1).statistics.shape == (3, 2)


def test_no_new_triangle_gives_an_infinite_coefficient():
    start = nx.disjoint_union_all([nx.complete_graph(3), nx.path_graph(12)])
    later = nx.compose(start, nx.Graph([(0, 8), (3, 10), (5, 14)]))
    later.remove_edge(6, 7)
    fit = ergm.fit(
        ergm.NetSeries([start, later]), "Form(~edges + triangle) + Persist(~edges)", rng=1
    )
    assert fit.coefficients.iloc[1] == -np.inf


def test_a_large_series_is_fitted_and_drawn_by_classes():
    n = 40_000
    first, second = nx.path_graph(n), nx.path_graph(n)
    second.remove_edges_from((k, k + 1) for k in range(0, n, 4))
    second.add_edges_from((k, k + 2) for k in range(100))
    fit = ergm.fit(ergm.NetSeries([first, second]), EDGES)
    expected = [logit(100 / math.comb(n - 1, 2)), logit(1 - 10_000 / (n - 1))]
    assert fit.coefficients.tolist() == pytest.approx(expected)
    draws = fit.simulate(4, keep="statistics", rng=1)
    assert isinstance(draws.sampler, ergm.Independent)
    assert draws.statistics.iloc[:, 1].mean() == pytest.approx(0.75 * second.size(), abs=200)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: ergm.NetSeries([FIRST]), "two or more"),
        (lambda: ergm.NetSeries([FIRST, nx.DiGraph(SECOND)]), "of one kind"),
        (lambda: ergm.NetSeries([FIRST, nx.relabel_nodes(SECOND, str)]), "same label"),
        (lambda: ergm.NetSeries([FIRST, SECOND], [2, 1]), "must rise"),
        (lambda: ergm.NetSeries([np.zeros((3, 3)), np.zeros((4, 4))]), "same number of nodes"),
        (lambda: ergm.fit(FIRST, EDGES), "needs an earlier wave"),
        (lambda: ergm.fit(ergm.NetSeries([FIRST, SECOND]), "sum", reference="Poisson"), "binary"),
        (
            lambda: ergm.summary(ergm.NetSeries([FIRST, SECOND]), "F(~Form(~edges), ~edges)"),
            "outside",
        ),
        (
            lambda: ergm.summary(ergm.NetSeries([FIRST, SECOND]), "Form(~edges, lm=~.time)"),
            "'.Time'",
        ),
        (
            lambda: ergm.summary(ergm.NetSeries([FIRST, SECOND]), "Form(~edges, lm=~n^2)"),
            "within I",
        ),
        (
            lambda: ergm.summary(
                ergm.NetSeries([FIRST, wave([], (1, 2, 3, 5))]), "Form(~sociality)"
            ),
            "same nodes",
        ),
    ],
)
def test_bad_series_are_refused(make, words):
    with pytest.raises(ergm.InputError, match=words):
        make()
