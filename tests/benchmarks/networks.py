"""Networks and models for the benchmarks."""

from functools import cache

import networkx as nx
import numpy as np

import ergm

SCHOOL = "edges + nodematch('group') + gwesp(0.25, fixed=TRUE)"


def school_coefficients(n):
    return [np.log(2.2 / n), 2.0, np.log(n) / 4.8]


@cache
def school(n):
    """A clustered network in ten groups. The mean degree is 21 at 500 nodes and 9 at 10,000."""
    nodes = nx.empty_graph(n)
    nx.set_node_attributes(nodes, {node: node % 10 for node in nodes}, "group")
    return simulated(nodes, SCHOOL, school_coefficients(n))


def simulated(nodes, formula, coefficients):
    model = ergm.GeneralModel(nodes, formula, coefficients)
    return ergm.sample(model, burn_in=300, thin=1, progress=False, rng=0).graph(0)


def with_incomes(graph):
    graph = graph.copy()
    incomes = np.random.default_rng(0).normal(size=len(graph)).tolist()
    nx.set_node_attributes(graph, dict(zip(graph, incomes)), "income")
    return graph
