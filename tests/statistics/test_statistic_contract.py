"""What every statistic must do. To cover a new one, add a line to contract_cases.py."""

import pickle
import re
from functools import cache

import networkx as nx
import numpy as np
import pytest
from contract_cases import CASES, SIZE, graph_of
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import ergm
from ergm.network.convert import as_network
from ergm.statistics import CDF, CMB, CMP, Cycle, Edges, KStar, Subgraph, Triangle, TwoPath
from ergm.statistics.terms import Terms
from ergm.statistics.vocabulary import as_statistics, term_classes, vocabulary

CORE = 40


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: f"{case.kind}: {case.statistic}")


@st.composite
def edge_sets(draw):
    generator = np.random.default_rng(draw(st.integers(0, 2**32)))
    density = draw(st.sampled_from([0.3, 0.1, 0.5, 0.8]))
    return np.argwhere(generator.random((SIZE, SIZE)) < density).tolist()


@each(CASES)
@settings(max_examples=8)
@given(edges=edge_sets(), order=st.permutations(range(SIZE)))
def test_values_follow_the_definition_in_any_node_order(case, edges, order):
    own = order if case.by_position else range(SIZE)
    expected = np.ravel(case.definition(graph_of(case.kind, edges, own)))
    found = ergm.summary(graph_of(case.kind, edges, order), case.statistic)
    assert_allclose(found, expected, atol=1e-9)


@each(CASES)
def test_changes_and_claims_follow_the_definition(case):
    failure = ergm.check_statistic(case.statistic, case.definition, graph_of(case.kind), trials=2)
    assert failure is None


@cache
def padded(kind, n):
    """One graph with high and low degrees, spread among isolates; and its dyads."""
    generator = np.random.default_rng(1)
    activity = np.linspace(0, 0.8, CORE)
    edges = np.argwhere(generator.random((CORE, CORE)) < np.outer(activity, activity)).tolist()
    network = as_network(graph_of(kind, edges, generator.permutation(n).tolist()))
    every_pair = graph_of(kind, np.ndindex(CORE, CORE), range(CORE)).edges
    return network, network.dyads(every_pair)


@each([case for case in CASES if case.local])
def test_every_layout_gives_the_same_changes(case):
    results, layouts = [], []
    for n in (CORE, 200, 600):
        network, dyads = padded(case.kind, n)
        terms = Terms(as_statistics(case.statistic), network)
        graph, _, _ = terms.build(network.edges)
        results.append(terms.change_statistics(graph, dyads))
        layouts.append(graph.words)
    assert layouts == [1, 4, 0]
    assert results[0].any()
    for result in results[1:]:
        assert_allclose(result, results[0], atol=1e-9)


@each(CASES)
def test_statistics_are_values(case):
    (statistic,) = as_statistics(case.statistic)
    copy = pickle.loads(pickle.dumps(statistic))
    if not re.search("edgecov|dyadcov|hamming|localtriangle", str(case.statistic)):
        assert {copy} == {statistic}
    network = as_network(graph_of(case.kind))
    assert copy.bind(network).names == statistic.bind(network).names


COUNTS = Cycle, Edges, KStar, Subgraph, Triangle, TwoPath


@each([case for case in CASES if isinstance(as_statistics(case.statistic)[0], COUNTS)])
def test_patterns_are_what_is_counted(case):
    (statistic,) = as_statistics(case.statistic)
    graph = graph_of(case.kind, nx.gnp_random_graph(SIZE, 0.5, 1, directed=True).edges)
    patterns = statistic.bind(as_network(graph)).patterns
    plain = not re.search(r"'c'|kstar\(c|semi", str(case.statistic))
    assert (patterns is not None) == (plain and case[:2] != ("directed", "triangle"))
    if patterns is not None:
        counts = ergm.summary(graph, [Subgraph(pattern) for pattern in patterns()])
        assert_allclose(counts, ergm.summary(graph, statistic))


def test_every_term_is_exported_and_has_a_case():
    classes = set(filter(callable, vocabulary().values()))
    outer = [as_statistics(case.statistic)[0] for case in CASES]
    # The terms that only valued networks can have are checked in tests/valued.
    valued = {*term_classes("strengths", "valued_triads"), CDF, CMB, CMP}
    tried = set(map(type, [*outer, *(getattr(each, "statistic", each) for each in outer)]))
    # These families are checked in tests/over_time and tests/several.
    elsewhere = term_classes("transitions", "ages", "networks", "layers", "layer_paths")
    assert tried == classes - valued - {*elsewhere}
    assert {cls.__name__ for cls in classes} <= set(ergm.statistics.__all__)


@pytest.mark.parametrize("scan", [False, True])
def test_a_chain_weighs_and_sums_a_wide_row_of_changes(scan):
    """Only the last value has a coefficient, so the edges are independent."""
    formula, coefficients = "degree(1:55) + Sum(c(~edges, 0~triangle), 'e')", [0] * 55 + [-0.5]
    model = ergm.GeneralModel(12, formula, coefficients)
    draws = ergm.sample(model, 400, sampler=ergm.Metropolis(scan=scan), rng=1)
    assert_allclose(draws.statistics.iloc[-1], ergm.summary(draws.graph(-1), formula))
    assert draws.densities.mean() == pytest.approx(1 / (1 + np.exp(0.5)), abs=0.012)
