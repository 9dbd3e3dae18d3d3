import networkx as nx
import pytest
from contract_cases import KINDS, SIZE, graph_of

import ergm
from ergm.network.convert import as_network
from ergm.statistics import GWESP
from ergm.statistics.vocabulary import as_statistics

EDGES = nx.gnp_random_graph(SIZE, 0.6, 1, directed=True).edges


@pytest.mark.parametrize(
    ("kind", "formula", "shape_name", "count_name"),
    [
        ("u", "gwesp", "gwesp.decay", "esp#1"),
        ("d", "gwdsp(type='ITP')", "gwdsp.ITP.decay", "dsp.ITP#1"),
        ("d", "gwnsp(0.3)", "gwnsp.OTP.decay", "nsp.OTP#1"),
        ("t", "gwb1dsp", "gwb1dsp.decay", "b1dsp#1"),
        ("u", "gwdegree", "gwdegree.decay", "gwdegree#1"),
        ("t", "gwb2degree", "gwb2degree.decay", "gwb2degree#1"),
        ("u", "altkstar", "altkstar.lambda", "altkstar#1"),
    ],
)
@pytest.mark.parametrize("above_least", [0, 0.7, 30])
def test_slopes_and_names(kind, formula, shape_name, count_name, above_least):
    graph, (curved,) = graph_of(KINDS[kind], EDGES), as_statistics(formula)
    shape, step = curved.least_shape + above_least, 1e-6
    slope, low, high = ergm.summary(
        graph, [curved.slope_at(shape), curved.at(shape), curved.at(shape + step)]
    )
    assert slope == pytest.approx((high - low) / step, rel=1e-4, abs=1e-5)
    assert curved.coefficient_names(as_network(graph)) == (
        shape_name.rpartition(".")[0],
        shape_name,
    )
    assert ergm.summary(graph, curved).index[0] == count_name


def test_counts_go_on_past_the_cutoff():
    found = ergm.summary(nx.complete_graph(42), "edges + gwesp + triangle")
    assert list(found.index) == ["edges", *(f"esp#{k}" for k in range(1, 41)), "triangle"]
    assert found["esp#40"] == found["edges"]


def test_counts_go_to_the_cutoff():
    found = ergm.summary(nx.path_graph(50), "offset(gwdegree(cutoff=3))")
    assert found.to_dict() == {f"offset(gwdegree#{k + 1})": n for k, n in enumerate([2, 48, 0])}


def test_an_unknown_shape_gives_no_term():
    with pytest.raises(ergm.InputError, match="fixed=TRUE"):
        GWESP(0.5).bind(as_network(4))
