"""Names, choices of levels, and the arguments and attributes that are refused."""

import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from contract_cases import KINDS, graph_of

import ergm
from ergm.network.convert import as_network
from ergm.network.mixing import mixing
from ergm.network.network import Network
from ergm.statistics import AsIs, NodeFactor, NodeMix, Offset, Sender
from ergm.statistics.terms import Terms
from ergm.statistics.vocabulary import as_statistics


def with_values(values, graph=None):
    graph = nx.path_graph(len(values)) if graph is None else graph
    nx.set_node_attributes(graph, dict(zip(graph, values)), "a")
    return graph


@pytest.mark.parametrize(
    ("kind", "formula", "names"),
    [
        ("u", "kstar(2, 'c') + degree1.5", "kstar2.c degree1.5"),
        ("u", "degree(1, 's') + degree(1, 'c', TRUE)", "deg1.s.FALSE deg1.s.TRUE deg1.homophily.c"),
        ("u", "degrange(1:2, c(3, Inf)) + concurrent('c', 2)", "deg1to3 deg2+ concurrent.cq"),
        ("u", "gwdegree(1e-4, T) + gwdegree(1, T, 'c', levels=1)", "gwdeg.fixed.1e-04 gwdeg1.c.p"),
        ("u", "gwesp(log(2), T) + altkstar(2, T)", "gwesp.fixed.0.693147180559945 altkstar.2"),
        ("u", "absdiff('x', 2) + absdiffcat('x', levels=I(1.5))", "absdiff2.x absdiff.x.1.5"),
        ("u", "sociality('c', nodes=2) + offset(edges)", "sociality2.c offset(edges)"),
        ("u", "nodecov('x'):nodefactor('c')", "nodecov.x:nodefactor.c.q"),
        (
            "u",
            "nodemix('c', base=2) + nodemix('c', levels2='p.q')",
            "mix.c.p.p mix.c.q.q mix.c.p.q",
        ),
        ("d", "mutual('c') + mutual('c', diff=T, keep=1)", "mutual.c mutual.same.c.p"),
        ("d", "mutual(by='c', levels=2) + asymmetric('c')", "mutual.by.c.q asymmetric.c"),
        ("d", "esp(1, 'RTP') + gwnsp(1, T) + cycle(3, T)", "esp.RTP1 gwnsp.OTP.fixed.1 semicycle3"),
        ("d", "diff('x', 2, 'h-t', 'posonly') + diff('x')", "diff2.posonly.h-t.x diff.t-h.x"),
        ("d", "threetrail(levels=4) + triadcensus(3)", "threetrail.LRL triadcensus.021D"),
        ("t", "b1sociality(2) + b2sociality(1) + b1star(2)", "b1sociality2 b2sociality5 b1star2"),
        ("t", "b1nodematch('c', T, byb2attr='c', levels=1)", "b1nodematch.c.p.p b1nodematch.c.p.q"),
    ],
)
def test_names(kind, formula, names):
    assert list(ergm.summary(graph_of(KINDS[kind]), formula).index) == names.split()


@pytest.mark.parametrize(
    ("values", "levels", "expected"),
    [
        (["d", "B", "a", "C", "é", "f", "10", "9"], True, "10 9 a B C d é f"),
        (["ab", "a.b", "a-b", "A_b"], None, "A_b a-b a.b ab"),
        ([10, 9, 1.5, 2.0], True, "1.5 2 9 10"),
        ([True, np.False_], True, "FALSE TRUE"),
        ([(2, 1), (1, 2)], 1, "(1, 2)"),
        ([7, 8, 9], [3, 1], "9 7"),
        ([7, 8, 9], -2, "7 9"),
        ([7, 8, 9], np.array([True, False, True]), "7 9"),
        ([7, 8, 9], AsIs([9.0, 8]), "9 8"),
        ([7, 8, 9], "8", "8"),
        ([7, 8, 8, 9, 9, 9], -ergm.statistics.LARGEST, "7 8"),
        ([7, 8, 8, 9, 9, 9], ergm.statistics.LARGEST(2), "8 9"),
        ([7, 8, 8, 9, 9, 9], ergm.statistics.SMALLEST, "7"),
    ],
)
def test_levels(values, levels, expected):
    names = ergm.summary(with_values(values), NodeFactor("a", levels=levels)).index
    assert " ".join(name.removeprefix("nodefactor.a.") for name in names) == expected


def test_nodes_can_be_chosen_by_label():
    graph = nx.DiGraph([("ann", "bo"), ("cy", "bo"), ("cy", "ann")])
    assert ergm.summary(graph, Sender(nodes=["cy"])).to_dict() == {"sender3": 2}


def test_directed_mixing_runs_from_tail_to_head():
    graph = with_values("ppqq", nx.DiGraph([(0, 1), (0, 2), (1, 2), (0, 3), (2, 3), (3, 2)]))
    assert ergm.summary(graph, "nodemix('a')").to_dict() == {
        "mix.a.q.p": 0,
        "mix.a.p.q": 3,
        "mix.a.q.q": 2,
    }
    pooled = NodeMix("a", levels2=[["same", ""], [None, "same"]])
    assert ergm.summary(graph, pooled).to_dict() == {"mix.a.same": 3, "mix.a.p.q": 3}


def test_undirected_cells_are_symmetric_and_unselected_levels_are_in_none():
    mask = np.array([[False, False], [True, False]])
    mix = mixing(as_network(with_values("pqr")), "a", levels=-1, levels2=mask)
    assert mix.names == ["a.q.r"]
    assert mix.cells[np.ix_(mix.codes, mix.codes)].tolist() == [[-1] * 3, [-1, -1, 0], [-1, 0, -1]]


def test_in_and_out_degrees_are_not_confused():
    found = ergm.summary(nx.DiGraph([(0, 1), (0, 2), (0, 3)]), "odegree(0:3) + idegree(0:3)")
    assert found.tolist() == [3, 0, 0, 1, 1, 3, 0, 0]


def test_rounding_does_not_split_equal_differences():
    found = ergm.summary(with_values([0.1, 0.2, 0.3]), "absdiffcat('a')")
    assert found.to_dict() == {"absdiff.a.0.1": 2, "absdiff.a.0.2": 0}


def test_counts_pass_32_bits():
    n = 100_000
    found = ergm.summary(nx.star_graph(n - 1), "kstar(2:3) + degree(99999) + gwdegree(50, T)")
    assert found.tolist() == [math.comb(n - 1, 2), math.comb(n - 1, 3), 1, 2 * (n - 1)]
    empty = ergm.summary(n, "dsp(0) + triadcensus(0)")
    assert empty.tolist() == [math.comb(n, 2), math.comb(n, 3)]


def test_one_node():
    formula = "edges + isolates + kstar(2) + cycle(3) + dsp(0) + gwesp + triadcensus(0) + meandeg"
    assert ergm.summary(1, formula).tolist() == [0, 1, 0, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("kind", "formula", "independent", "triadic", "reciprocal"),
    [
        ("u", "offset(nodecov('x'):edges)", True, False, False),
        ("u", "gwesp(1, T)", False, True, False),
        ("t", "gwesp(1, T)", False, False, False),
        ("u", "gwdegree(1, T)", False, False, False),
        ("d", "mutual('c')", False, False, True),
        ("d", "cycle(2:3)", False, True, True),
        ("d", "triadcensus", False, True, True),
    ],
)
def test_hints_to_samplers(kind, formula, independent, triadic, reciprocal):
    (term,) = Terms(as_statistics(formula), as_network(graph_of(KINDS[kind]))).parts
    assert (term.dyad_independent, term.triadic, term.reciprocal) == (
        independent,
        triadic,
        reciprocal,
    )
    assert term.is_pairwise == (independent or formula.startswith("mutual"))
    assert (term.features is not None) == term.is_pairwise


@pytest.mark.parametrize(
    ("kind", "formula", "message"),
    [
        ("u", "mutual", "only on directed networks"),
        ("d", "offset(kstar(2))", "only on undirected and two-mode"),
        ("d", "gwdegree", "only on undirected and two-mode"),
        ("u", "b1cov('x'):edges", "only on two-mode"),
        ("u", "cycle(2)", "at least 3"),
        ("u", "kstar(0)", "at least 1"),
        ("u", "kstar(2.5)", "whole number"),
        ("u", "kstar(TRUE)", "whole number"),
        ("u", "kstar(c())", "whole number"),
        ("u", "degree(c(1, 1))", "repeats"),
        ("u", "degrange(3, 3)", "at least 4"),
        ("u", "degrange(1:2, 5:7)", "same length"),
        ("u", "degree(1, homophily=TRUE)", "no effect without by"),
        ("u", "triangle(diff=TRUE)", "no effect without attr"),
        ("u", "nodematch('C')", "Did you mean 'c'"),
        ("u", "nodematch('c', diff='yes')", "TRUE or FALSE"),
        ("u", "nodematch('c', keep=1, levels=2)", "only one"),
        ("u", "nodefactor('c', base=2, levels=1)", "only one"),
        ("u", "nodefactor('c', levels=7)", r"I\(\.\.\.\)"),
        ("u", "nodefactor('c', levels='Q')", "Did you mean 'q'"),
        ("u", "nodefactor('c', levels=c(1, -2))", "cannot be mixed"),
        ("u", "nodefactor('c', levels=c(1, 1))", "twice"),
        ("u", "nodefactor('c', levels=c(T, F, T))", "needs 2 values"),
        ("u", "nodefactor('c', levels=FALSE)", "no statistics"),
        ("u", "sociality(nodes=LARGEST)", "by size"),
        ("u", "nodemix('c', b1levels=1)", "two-mode"),
        ("t", "nodemix('c', levels=1)", "b1levels"),
        ("u", "nodecov('c')", "must be numeric"),
        ("u", "absdiff(c('x', 's'))", "one attribute"),
        ("u", "absdiff('x', -1)", "infinite"),
        ("u", "diff('x')", "order of the nodes"),
        ("d", "diff('x', 0.5)", "whole pow"),
        ("d", "mutual('c', 's')", "not both"),
        ("d", "esp(1, 'otp')", "Did you mean 'OTP'"),
        ("u", "gwesp(-1, TRUE)", "at least 0"),
        ("u", "gwesp(fixed=TRUE)", "needs its decay"),
        ("u", "gwdegree(1, attr='c')", "fixed=TRUE"),
        ("u", "altkstar(0, TRUE)", "positive"),
        ("u", "threetrail(levels=1)", "one kind"),
        ("u", "triadcensus(4)", "from 0 to 3"),
        ("t", "b1nodematch('c', alpha=2)", "from 0 to 1"),
        ("t", "b1nodematch('c', alpha=0.5, beta=0.5)", "only one"),
        ("u", "triangle:nodematch('c')", "dyad-independent"),
    ],
)
def test_refused_arguments(kind, formula, message):
    with pytest.raises(ergm.InputError, match=message):
        ergm.summary(graph_of(KINDS[kind]), formula)


@pytest.mark.parametrize("formula", ["sociality:sociality", "nodemix('a')", "absdiffcat('a')"])
def test_tables_too_large_for_memory_are_refused(formula):
    network = Network(range(300_000), attributes={"a": range(300_000)})
    with pytest.raises(ergm.TooLargeError, match="memory"):
        ergm.summary(network, formula)


def test_operators_take_only_statistics():
    with pytest.raises(ergm.InputError, match="cannot be read from int"):
        Offset(3)


@pytest.mark.parametrize("term", ["nodematch", "nodecov"])
@pytest.mark.parametrize("last", [[], [None], [math.nan], [pd.NA]], ids=repr)
def test_missing_values_are_refused_by_node(term, last):
    graph = with_values([1, 2, *last], nx.path_graph(["ann", "bo", "cy"]))
    with pytest.raises(ergm.InputError, match=r"missing on nodes 'cy'\. Fill in"):
        ergm.summary(graph, f"{term}('a')")


@pytest.mark.parametrize(
    ("values", "term", "message"),
    [
        ([2, 1, "0", "1"], "nodematch", "1 and '1'"),
        ([[1], [2]], "nodematch", "lists"),
        ([1, math.inf], "nodecov", "infinite on nodes 1"),
    ],
)
def test_unclear_values_are_refused(values, term, message):
    with pytest.raises(ergm.InputError, match=message):
        ergm.summary(with_values(values), f"{term}('a')")


def test_an_attribute_of_one_mode_may_be_absent_from_the_other():
    graph = nx.complete_bipartite_graph(2, 3)
    nx.set_node_attributes(graph, {0: 1, 1: 10}, "a")
    assert ergm.summary(graph, "b1cov('a') + b1factor('a')").tolist() == [33, 3]
