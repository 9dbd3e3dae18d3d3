"""The checker passes a right statistic and names the fault in each wrong one."""

import brute_force
import networkx as nx
import numpy as np
import pytest

import ergm
from ergm.statistics.base import Term
from ergm.statistics.nodes import CovariateChange


class Stars(ergm.Statistic):
    """Two-stars, with faults that can be switched on."""

    kinds = ("undirected", "two-mode")
    slot = 0
    mark = 0

    def change(self, graph, i, j, out):
        out[self.slot] = graph.degree(i) + graph.degree(j)
        graph.marks[i] = self.mark


def stars(**settings):
    statistic = Stars()
    vars(statistic).update(settings)
    return statistic


def two_stars(graph):
    return brute_force.stars(brute_force.degrees(graph), 2)


class Positions(ergm.Statistic):
    """The sum of node numbers over edges, with wrong features."""

    kinds = ("undirected",)

    def __init__(self, heads):
        self.heads = heads

    def bind(self, network):
        change = CovariateChange(width=1, values=range(network.n), tails=1, heads=self.heads)
        return Term(["positions"], change, dyad_independent=True, features=np.zeros(network.n))


def test_a_right_statistic_passes():
    assert ergm.check_statistic(stars(), two_stars) is None


@pytest.mark.parametrize(
    ("statistic", "definition", "message"),
    [
        (stars(), nx.number_of_edges, "where the definition changes by"),
        (stars(), lambda graph: np.nan, "without edges"),
        (stars(), nx.number_of_isolates, "method empty"),
        (stars(), lambda graph: [0, 0], "gives 2 values"),
        (stars(kinds=("directed",)), two_stars, "On directed networks"),
        (stars(dyad_independent=True), two_stars, "claims to be dyad-independent"),
        (stars(slot=1), two_stars, r"writes to out\[1\]"),
        (stars(slot=-1), two_stars, r"writes to out\[-1\]"),
        (stars(mark=1), two_stars, "marks"),
        (Positions(heads=0), nx.number_of_edges, "order of i and j"),
        (Positions(heads=1), nx.number_of_edges, "equal features"),
        ("edges + triangle", nx.number_of_edges, "one statistic"),
    ],
)
def test_faults_are_named(statistic, definition, message):
    with pytest.raises(ergm.InputError, match=message):
        ergm.check_statistic(statistic, definition)


def test_large_graphs_are_refused():
    with pytest.raises(ergm.TooLargeError, match="subgraph"):
        ergm.check_statistic("edges", nx.number_of_edges, 10_000)
