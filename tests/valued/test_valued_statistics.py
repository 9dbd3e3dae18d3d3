"""Valued statistics against R's values and against their definitions."""

import networkx as nx
import numpy as np
import pytest
import reference
from valued_brute_force import TERMS, Nodes, statistics

import ergm
from ergm.network import value_table
from ergm.network.compact import EdgeList
from ergm.network.graph import Graph
from ergm.statistics.base import term_name
from ergm.statistics.response import Response
from ergm.statistics.terms import Terms
from ergm.statistics.vocabulary import as_statistics, term_classes

KARATE = nx.karate_club_graph()


@pytest.mark.parametrize("case", reference.cases("valued", "statistics"))
def test_statistics_agree_with_r(case):
    graph = reference.network(case["network"])
    found = ergm.summary(graph, case["formula"], response=case["response"])
    assert list(found.index) == case["names"]
    np.testing.assert_allclose(found, case["values"], rtol=1e-9)


@pytest.mark.parametrize("hashed", [False, True])
@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("kind", ["undirected", "directed", "two-mode"])
def test_statistics_and_their_changes_follow_the_definitions(kind, signed, hashed, monkeypatch):
    monkeypatch.setattr(value_table, "_MOST_NODES_IN_MATRIX", 0 if hashed else 100)
    rng = np.random.default_rng(1)
    nodes = Nodes.random(kind, 12, rng)
    names = [name for name, term in TERMS.items() if kind in term[0] and term[1] >= signed]
    names = [name for name in names if not name.startswith("Exp")]

    def random_values():
        values = rng.integers(-4 * signed, 8, (12, 12)) / 2
        return values * (rng.random((12, 12)) < 0.6) * nodes.dyads

    x, others = random_values(), random_values()
    network = Response("v").read(nodes.graph(x))
    terms = Terms(as_statistics(names), network)
    np.testing.assert_allclose(terms.observed, statistics(names, nodes, nodes.completed(x)))
    dyads = np.argwhere(others)
    graphs = np.tile(x, (2, len(dyads), 1, 1))
    graphs[:, range(len(dyads)), *dyads.T] = np.outer([0, 1], others[*dyads.T])
    without, with_tie = statistics(names, nodes, nodes.completed(graphs))
    found = terms.change_statistics(network.edges, dyads, others[*dyads.T])
    np.testing.assert_allclose(found, with_tie - without, atol=1e-9)


def test_every_term_of_valued_structure_has_a_definition():
    written = {name.partition("(")[0] for name in TERMS}
    assert set(map(term_name, term_classes("strengths", "valued_triads"))) <= written


def test_a_large_graph_keeps_its_values_through_many_changes():
    rng = np.random.default_rng(0)
    network = Response("v").read(nx.empty_graph(2000, nx.DiGraph))
    dyads = network.from_keys(rng.choice(2000**2, 30_000, replace=False))
    dyads = dyads[dyads[:, 0] != dyads[:, 1]]
    values, gone = rng.normal(size=len(dyads)), rng.random(len(dyads)) < 0.5
    graph = Graph.holding(network, EdgeList(network, dyads, values))
    graph.discard(dyads[gone])
    assert np.array_equal(graph.values_of(dyads), values * ~gone)


def test_the_distribution_function_has_rs_steps():
    found = ergm.summary(KARATE, "cdf + cdf(min=1, max=4, by=1.5)", response="weight")
    assert found.tolist() == [483, 489, 513, 540, 552, 559, 560, 561, 561, 489, 513, 552]
    assert found.index[-2] == ".gof.cdf#2.5"


def test_zeros_between_pooled_networks_are_not_counted():
    fit = ergm.fit([KARATE, KARATE], "sum + equalto(0)", reference="Poisson")
    assert fit.model.terms.observed.tolist() == [2 * 231, 2 * 483]


class Returned(ergm.ValuedStatistic, kinds=("directed",)):
    def change(self, graph, i, j, value, out):
        out[0] = min(value, graph.value(j, i))


class Even(ergm.ValuedStatistic, dyad_independent=True):
    def change(self, graph, i, j, value, out):
        out[0] = value % 2 == 0


def test_a_statistic_of_ones_own_is_checked_against_its_definition():
    def definition(graph):
        values = nx.to_numpy_array(graph)
        return np.minimum(values, values.T).sum() / 2

    ergm.check_statistic(Returned(), definition)
    with pytest.raises(ergm.InputError, match="changes by"):
        ergm.check_statistic(Returned(), lambda graph: graph.size("weight"))


def test_a_statistic_of_ones_own_may_jump_at_every_count():
    counts = np.random.default_rng(1).poisson(50, (6, 6)) * 2 + (np.arange(36) % 4 == 0).reshape(
        6, 6
    )
    np.fill_diagonal(counts, 0)
    fit = ergm.fit(counts, ["sum", Even()], reference="Poisson")
    values = counts[counts > 0]
    even = np.mean(values % 2 == 0)
    np.testing.assert_allclose(fit.coefficients, np.log([values.mean(), even / (1 - even)]))


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("sum", {}, "needs ties with values"),
        ("transitiveweights", {}, "needs ties with values"),
        ("transitiveties(threshold=1)", {}, "for valued ties"),
        ("triangle", {"response": "weight"}, r"put it in B\("),
        ("B(~triangle, 'sum')", {"response": "weight"}, "must be 'nonzero' or a threshold"),
        ("B(~triangle, ~atmost(2))", {"response": "weight"}, "be 0 where there is no tie"),
        ("CMB(3)", {"response": "weight"}, "only for values from 0 to 3"),
        ("CMP", {"reference": "StdNormal"}, "StdNormal allows others"),
        ("sum", {"response": "wieght"}, "Did you mean 'weight'"),
        ("sum", {"reference": "poisson"}, "Did you mean 'Poisson'"),
        ("sum", {"reference": "Binomial"}, "trials"),
        ("sum", {"reference": "Unif(2, 1)"}, "must rise"),
        ("sum", {"reference": "DiscUnif(0, 7.5)"}, "whole numbers"),
        ("sum", {"reference": "Binomial(6)"}, r"dyad \(25, 31\) has the value 7"),
    ],
)
def test_refusals_name_the_cause(formula, options, message):
    with pytest.raises(ergm.InputError, match=message):
        ergm.summary(KARATE, formula, **options)
