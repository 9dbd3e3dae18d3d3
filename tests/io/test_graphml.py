"""GraphML is written and read as NetworkX and igraph understand it."""

import igraph
import networkx as nx
import numpy as np
import pytest

import ergm

AWKWARD = ["a&b", "<c>", '"d"', "'e'", "&amp;", " f\tg\nh\r", "]]>", "Zoë 😀", "{0}", "007"]
# For each attribute, what is given and what must come back.
COLUMNS = {
    '<"text">': (AWKWARD, AWKWARD),
    "whole": ([np.int8(3), -(2**40)], [3, -(2**40)]),
    "real": ([0.1, 2, np.float32(0.5), 1e300], [0.1, 2.0, 0.5, 1e300]),
    "truth": ([True, np.False_], [True, False]),
    "truth and whole": ([True, 2], [1, 2]),
    "truth and text": ([True, "x", 1.5], ["True", "x", "1.5"]),
    "nothing": ([None], []),
}


def one_draw(graph, coefficient=0.0):
    return ergm.sample(ergm.GeneralModel(graph, "edges", [coefficient]), 1, rng=0, progress=False)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_others_read_awkward_labels_and_values(tmp_path, kind, monkeypatch):
    monkeypatch.setattr("ergm.io.graphml_writer._EDGES_AT_ONCE", 7)
    nodes = nx.empty_graph(AWKWARD, kind)
    for name, (given, _) in COLUMNS.items():
        nx.set_node_attributes(nodes, dict(zip(AWKWARD, given)), name)
    draws = one_draw(nodes)
    [path] = draws.to_graphml(tmp_path / "a.graphml")
    ours, other = nx.read_graphml(path), igraph.Graph.Read_GraphML(str(path))
    assert (type(ours), list(ours)) == (kind, AWKWARD)
    assert list(ours.edges) == list(draws.graph().edges)
    assert [(AWKWARD[u], AWKWARD[v]) for u, v in other.get_edgelist()] == list(ours.edges)
    assert other.is_directed() == ours.is_directed()
    for name, (_, expected) in COLUMNS.items():
        assert repr(list(nx.get_node_attributes(ours, name).values())) == repr(expected)
        assert not expected or other.vs[name][: len(expected)] == expected


def test_a_draw_without_edges_is_written(tmp_path):
    [path] = one_draw(3, -50).to_graphml(tmp_path / "a.graphml")
    assert nx.to_dict_of_lists(nx.read_graphml(path)) == {"0": [], "1": [], "2": []}


@pytest.mark.parametrize(
    ("label", "data"),
    [("\0", {}), ("a", {"x": "\ud800"}), ("a", {"x": [1]}), ("a", {"\x01": 1})],
)
def test_what_xml_cannot_hold_is_refused(tmp_path, label, data):
    nodes = nx.empty_graph(2)
    nodes.add_node(label, **data)
    with pytest.raises(ergm.InputError, match="which GraphML cannot"):
        one_draw(nodes).to_graphml(tmp_path / "draws")
    assert not list(tmp_path.iterdir())
