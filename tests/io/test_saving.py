"""Saved fits and draws come back as they were, and other files are refused."""

import datetime
import io
import json
import zipfile
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import attrs
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import ergm
from ergm import constraints
from ergm import statistics as terms
from ergm.inference.problem import Estimate, Problem
from ergm.samplers.base import Batch

VERSIONS = Path(__file__).parent / "versions"
QUICK = {"rng": 1, "progress": False, "workers": 1}


def network(kind=nx.Graph):
    graph = nx.gnm_random_graph(12, 22, seed=3, directed=kind is nx.DiGraph)
    for node, data in graph.nodes(data=True):
        data.update(group="abc"[node % 3], x=node / 4)
    return graph


def clustered():
    graph = nx.gnm_random_graph(12, 30, seed=3)
    nx.set_node_attributes(graph, {node: node % 2 for node in graph}, "a")
    return graph


def distances():
    return np.abs(np.subtract.outer(np.arange(12.0), np.arange(12.0)))


def unobserved():
    graph = network()
    graph.add_edges_from([(0, 1), (2, 3)], missing=True)
    return graph


def two_mode():
    return nx.bipartite.gnmk_random_graph(4, 5, 9, seed=1)


def round_trip(result, folder, **supplied):
    result.save(folder / "saved.ergm")
    return ergm.load(folder / "saved.ergm", **supplied)


def edge_sets(draws):
    return [set(map(tuple, graph.edges().tolist())) for graph in draws.compact_graphs]


FITS = {
    "monte carlo": (network, "edges + gwesp(0.3, fixed=TRUE)", {}),
    "curved": (nx.karate_club_graph, "edges + gwesp(0.5)", {"method": "mple"}),
    "offset": (network, "edges + offset(nodematch('group'))", {"offsets": [0.5]}),
    "infinite": (lambda: nx.path_graph(5), "edges + triangle", {}),
    "interaction": (network, "edges + nodecov('x'):nodefactor('group', levels=I('a'))", {}),
    "by size": (network, "edges + nodefactor('group', levels=-LARGEST)", {}),
    "subgraph": (network, ["edges", terms.Subgraph(nx.cycle_graph(4))], {"method": "mple"}),
    "filtered": (clustered, "edges + F(~edges + triangle, ~nodematch('a'))", {}),
    "unobserved": (unobserved, "edges + nodecov('x')", {}),
    "several": (lambda: [network(), nx.path_graph(4)], "edges", {}),
    "two-mode": (two_mode, "edges", {}),
    "directed": (lambda: network(nx.DiGraph), "edges + mutual", {"method": "mple"}),
    "fixed dyads": (network, "edges", {"constraints": constraints.FixedDyads([(0, 1)])}),
    "bounds": (network, "edges", {"constraints": "bd(maxout=9)", "method": "mple"}),
    "array": (network, ["edges", terms.EdgeCov(distances())], {}),
    "table": (network, ["edges", terms.EdgeCov(pd.DataFrame(distances()).iloc[::-1])], {}),
    "sparse": (network, ["edges", terms.EdgeCov(scipy.sparse.csr_array(distances()))], {}),
    "graph": (network, ["edges", terms.EdgeCov(nx.Graph(distances()), "weight")], {}),
}


@pytest.mark.parametrize("case", FITS)
def test_a_loaded_fit_summarises_and_simulates_as_before(case, tmp_path):
    graph, statistics, options = FITS[case]
    fit = ergm.fit(graph(), statistics, **options, **QUICK)
    loaded = round_trip(fit, tmp_path)
    assert str(loaded.summary()) == str(fit.summary())
    pd.testing.assert_frame_equal(loaded.covariance, fit.covariance, check_exact=True)
    short = {"burn_in": 50, "thin": 5} if options.get("method") else {}
    before, after = (each.simulate(3, **short, **QUICK) for each in (fit, loaded))
    assert edge_sets(after) == edge_sets(before)
    if case == "monte carlo":
        assert loaded.r_hat.equals(fit.r_hat)
        assert str(loaded.gof(draws=10, **QUICK)) == str(fit.gof(draws=10, **QUICK))


def test_the_format_covers_every_field_of_a_result():
    """A new field needs a place in the records, and perhaps a new version."""
    # Only estimators keep `Batch.controls`.
    assert [len(attrs.fields(each)) for each in (Estimate, Problem, Batch)] == [9, 9, 6]


@pytest.mark.parametrize("graph", [network, unobserved])
def test_the_observation_follows_from_the_saved_network(graph, tmp_path):
    fit = ergm.fit(graph(), "edges")
    before, after = (each.estimate.problem.observation for each in (fit, round_trip(fit, tmp_path)))
    assert type(after) is type(before)
    assert np.array_equal(after.matching.free_dyads(), before.matching.free_dyads())


def test_a_covariate_changed_after_the_fit_changes_nothing(tmp_path):
    covariate = distances()
    fit, untouched = (
        ergm.fit(network(), ["edges", terms.EdgeCov(each)]) for each in (covariate, distances())
    )
    covariate **= 2
    for each in fit, round_trip(fit, tmp_path):
        assert str(each.summary()) == str(untouched.summary())
        assert each.tie_probabilities().equals(untouched.tie_probabilities())
        assert each.simulate(3, **QUICK).statistics.equals(
            untouched.simulate(3, **QUICK).statistics
        )


@pytest.mark.parametrize("keep", ["graphs", "degrees", "statistics"])
@pytest.mark.parametrize("kind", ["two-star", "directed", "two-mode", "sparse"])
def test_loaded_draws_hold_what_was_kept(kind, keep, tmp_path):
    model, sampler = {
        "two-star": (ergm.TwoStarModel(40, 0.2, 0.2), ergm.AuxiliaryGibbs(keep_phi=True)),
        "directed": (ergm.GeneralModel(network(nx.DiGraph), "edges", [-1]), ergm.Glauber()),
        "two-mode": (ergm.GeneralModel(two_mode(), "edges", [0]), None),
        "sparse": (ergm.GeneralModel(60, "edges", [-4.15]), None),
    }[kind]
    draws = ergm.sample(model, 9, sampler=sampler, keep=keep, **QUICK)
    loaded = round_trip(draws, tmp_path)
    assert repr(loaded) == repr(draws)
    assert loaded.sampler == draws.sampler
    assert loaded.statistics.equals(draws.statistics)
    assert np.array_equal(loaded.densities, draws.densities)
    if kind == "two-star":
        assert np.array_equal(loaded.phi, draws.phi)
    if keep != "statistics":
        assert np.array_equal(loaded.in_degrees, draws.in_degrees)
        assert np.array_equal(loaded.degrees, draws.degrees)
    if keep == "graphs":
        assert edge_sets(loaded) == edge_sets(draws)
    else:
        with pytest.raises(ergm.InputError, match="not kept"):
            loaded.graph(0)


def draws_on(graph, statistics="edges", coefficients=(0,)):
    return ergm.sample(ergm.GeneralModel(graph, statistics, coefficients), 2, **QUICK)


def test_labels_and_attributes_keep_their_types(tmp_path):
    labels = ["7", 7, 7.5, True, (1, ("a", None)), np.int16(3), np.float32(0.1), np.str_("é")]
    labels += [float("inf"), b"\0", frozenset({2}), 2**70, Fraction(1, 3), Decimal("0.10")]
    values = [None, float("nan"), [1, (2,)], {"tuple": [1], 2: -0.0}, np.bool_(True), pd.NA]
    values += [datetime.date(2020, 2, 1), pd.Timestamp("2020-02-01"), np.arange(2), "\ud800"]
    graph = nx.empty_graph(labels)
    nx.set_node_attributes(graph, dict(zip(labels, values)), "value")
    loaded = round_trip(draws_on(graph), tmp_path).graph(0)
    assert repr(list(loaded.nodes(data=True))) == repr(list(graph.nodes(data=True)))


def test_a_failed_save_leaves_the_old_file_whole(tmp_path, monkeypatch):
    path, graph = tmp_path / "old.ergm", network()
    path.write_bytes(b"old")
    good = draws_on(graph)
    graph.nodes[0]["owner"] = object()
    with pytest.raises(ergm.InputError, match=r"attribute 'owner'.*type object"):
        draws_on(graph).save(path)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(ergm.InputError, match="No space left"):
        good.save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


class Scaled(ergm.Statistic):
    dyad_independent = True

    def __init__(self, factor):
        self.factor = factor

    def change(self, graph, i, j, out):
        out[0] = self.factor


def test_a_users_statistic_must_be_supplied_as_it_was(tmp_path):
    fit = ergm.fit(network(), [Scaled(2.0)], **QUICK)
    loaded = round_trip(fit, tmp_path, statistics=[Scaled(3.0), Scaled(2.0)])
    assert loaded.coefficients["scaled"] == pytest.approx(np.log(22 / 44) / 2)
    for wrong in ([], [Scaled(3.0)]):
        with pytest.raises(ergm.InputError, match=r"statistics=\[Scaled\(factor=2\)\]"):
            ergm.load(tmp_path / "saved.ergm", statistics=wrong)
    with pytest.raises(ergm.InputError, match="not what they were"):
        ergm.load(
            tmp_path / "saved.ergm", statistics=[type("Scaled", (terms.Edges,), {"factor": 2})()]
        )


def test_files_of_version_1_stay_readable():
    fit = ergm.load(VERSIONS / "fit-1.ergm")
    assert fit.coefficients.to_dict() == pytest.approx(
        {"edges": -1.22993, "nodecov.x": 0.027767}, abs=1e-5
    )
    assert fit.log_likelihood == pytest.approx(-26.0628, abs=1e-4)
    draws = ergm.load(VERSIONS / "draws-1.ergm")
    assert draws.model == ergm.TwoStarModel(8, 0.25, 0.25)
    assert draws.phi.shape == (4, 8)
    recounted = [ergm.summary(graph, "edges + kstar(2)").tolist() for graph in draws.graphs()]
    assert recounted == draws.statistics.to_numpy().tolist()


def test_files_of_version_2_stay_readable():
    posterior = ergm.load(VERSIONS / "posterior-2.ergm")
    assert posterior.draws.shape == (16, 1) and posterior.prior.covariance.tolist() == [[4.0]]
    assert posterior.coefficients["edges"] == pytest.approx(posterior.draws.edges.mean())
    deferred = ergm.load(VERSIONS / "deferred-2.ergm")
    assert deferred.estimate.known_likelihood is None
    assert deferred.log_likelihood == pytest.approx(-172.02, abs=0.3)


@pytest.mark.parametrize(
    ("version", "coefficients", "errors", "likelihood"),
    [
        (1, [-3.95819, 0.9623, 0.17069, -0.24658], [0.39517, 0.31746, 0.22357, 0.62413], 196.9706),
        (2, [-3.94563, 0.95759, 0.17001, -0.25695], [0.39608, 0.31889, 0.2097, 0.62947], 196.7386),
    ],
)
def test_old_monte_carlo_fits_stay_usable(version, coefficients, errors, likelihood):
    """Commits 27eab8f and dfb7bfb wrote these files, and printed these numbers.

    Their traces were cut to 20 draws, to keep them small.
    """
    fit = ergm.load(VERSIONS / f"curved-{version}.ergm")
    offset = "offset(nodematch.club)"
    assert fit.coefficients[offset] == 1.5
    assert fit.coefficients.drop(offset).tolist() == pytest.approx(coefficients, abs=1e-5)
    assert fit.standard_errors.drop(offset).tolist() == pytest.approx(errors, abs=1e-5)
    assert fit.log_likelihood == pytest.approx(likelihood, abs=1e-4)
    assert fit.tie_probabilities("missing", **QUICK).index.tolist() == [(0, 9), (4, 33)]
    assert fit.simulate(20, **QUICK).degrees.max() <= 20


@pytest.mark.parametrize(("version", "edges"), [(1, [15, 11, 6, 16]), (2, [15, 12, 10, 10])])
def test_old_draws_of_a_general_model_stay_readable(version, edges):
    draws = ergm.load(VERSIONS / f"general-draws-{version}.ergm")
    assert draws.model.coefficients.tolist() == [-1, 1, -np.inf]
    assert draws.sampler == ergm.Metropolis()
    assert draws.statistics.edges.tolist() == edges
    recounted = [ergm.summary(graph, draws.model.statistics).tolist() for graph in draws.graphs()]
    assert recounted == draws.statistics.to_numpy().tolist()


def altered(name, folder, old=b"", new=b"", members=None):
    with (
        zipfile.ZipFile(VERSIONS / name) as source,
        zipfile.ZipFile(folder / name, "w") as copy,
    ):
        for member in source.namelist():
            data = source.read(member)
            data = data.replace(old, new) if member == "ergm.json" else data
            copy.writestr(member, (members or {}).get(member, data))
    return folder / name


def npy(array, shape=None):
    file = io.BytesIO()
    if shape:
        header = {"descr": "<i4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    else:
        np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"old": b'"version": 1', "new": b'"version": 6'}, "version 6 .* Upgrade"),
        ({"old": b"term/edges", "new": b"os/system"}, "has no os/system"),
        ({"old": b'"covariance"', "new": b'"other"'}, "damaged"),
        ({"members": {"ergm.json": json.dumps([1])}}, "not a file that ergm saved"),
        ({"members": {"arrays/0.npy": npy(None, (10**12, 2))}}, "size that it states"),
        ({"members": {"arrays/0.npy": npy(np.array([{}]))}}, "damaged"),
        ({"members": {"arrays/0.npy": npy(np.array([[0, 99]], np.int32))}}, "wrong edges"),
    ],
)
def test_altered_files_are_refused(change, message, tmp_path):
    with pytest.raises(ergm.InputError, match=message):
        ergm.load(altered("fit-1.ergm", tmp_path, **change))


def test_damage_anywhere_is_refused_or_harmless(tmp_path):
    data, path = (VERSIONS / "fit-1.ergm").read_bytes(), tmp_path / "damaged.ergm"
    expected = str(ergm.load(VERSIONS / "fit-1.ergm").summary())
    for place in range(0, len(data), 29):
        flipped = data[:place] + bytes([data[place] ^ 0x55]) + data[place + 1 :]
        for damaged in (data[:place], flipped):
            path.write_bytes(damaged)
            try:
                assert str(ergm.load(path).summary()) == expected
            except ergm.InputError as error:
                assert "damaged.ergm" in str(error)


def test_an_unknown_sampler_loads_as_a_description(tmp_path):
    draws = ergm.load(altered("draws-1.ergm", tmp_path, b"AuxiliaryGibbs", b"Later"))
    assert repr(draws.sampler).startswith("Later(")
    with pytest.raises(ergm.InputError, match="only describes"):
        ergm.sample(draws.model, 1, sampler=draws.sampler)


def test_graphml_keeps_isolates_and_attributes(tmp_path):
    draws = draws_on(network(), coefficients=[-3])
    files = draws.to_graphml(tmp_path / "draws")
    assert [file.name for file in files] == ["draw-0.graphml", "draw-1.graphml"]
    expected = nx.relabel_nodes(draws.graph(1), str)
    assert nx.number_of_isolates(expected) > 0
    assert nx.utils.graphs_equal(ergm.read_network(files[1]), expected)
    with pytest.raises(ergm.InputError, match="index=0"):
        draws.to_graphml(tmp_path / "one.graphml")
    with pytest.raises(ergm.InputError, match="read the same"):
        draws_on(nx.empty_graph([1, "1"])).to_graphml(tmp_path)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_sparse_export_is_the_adjacency_matrix(kind):
    draws = draws_on(network(kind))
    assert np.array_equal(draws.to_sparse(1).toarray(), nx.to_numpy_array(draws.graph(1)))
    with pytest.raises(ergm.InputError, match="no draw 2"):
        draws.to_sparse(2)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_arviz_export_keeps_chains_apart():
    pytest.importorskip("arviz")
    draws = ergm.sample(ergm.TwoStarModel(10, 0.1, 0.1), 11, chains=2, **QUICK)
    edges = draws.to_arviz().posterior["statistics"].sel(statistic="edges")
    start = draws.chain_lengths[0]
    assert edges.shape == (2, 5)
    assert edges[1].values.tolist() == draws.statistics.edges[start : start + 5].tolist()


def test_a_saved_fit_opens_although_its_data_would_now_be_refused():
    """It has the levels a and A, a weighted covariate that counted as 1, and a name twice."""
    fit = ergm.load(VERSIONS / "ambiguous-2.ergm")
    names = ["edges", "nodefactor.x.A", "nodefactor.x.b", "edgecov", "edgecov (2)"]
    assert list(fit.coefficients.index) == names
    assert fit.coefficients["edgecov"] == pytest.approx(-0.31967054622908403)
    drawn = fit.simulate(rng=1)
    on_ring = sum(abs(u - v) in (1, 11) for u, v in drawn.graph(0).edges)
    assert drawn.statistics["edgecov"].item() == on_ring
