"""Several relations: their terms beside the definitions, and what a fit to them offers."""

import itertools
import math
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from scipy.special import gammaln

import ergm
from ergm.inference.exact.pair_types import typical_pairs
from ergm.statistics import Edges, L

N = 9


def random_layers(directed, seed=0, n=N):
    graphs = (nx.gnp_random_graph(n, 0.4, 3 * seed + k, x) for k, x in enumerate(directed))
    layers = dict(zip("pqr", graphs))
    nx.set_node_attributes(layers["q"], {u: u % 3 for u in range(n)}, "a")
    return ergm.Layers(layers)


def matrices(layers):
    return [nx.to_numpy_array(graph, range(len(graph))).astype(int) for graph in layers.values()]


def partner_counts(first, second, kind, in_order):
    """For each ordered pair, its partners by their definitions."""
    legs = {
        "OTP": lambda x, y, i, j, k: x[i, k] & y[k, j],
        "ITP": lambda x, y, i, j, k: x[j, k] & y[k, i],
        "OSP": lambda x, y, i, j, k: x[i, k] & y[j, k],
        "ISP": lambda x, y, i, j, k: x[k, i] & y[k, j],
        "RTP": lambda x, y, i, j, k: x[i, k] & x[k, i] & y[j, k] & y[k, j],
    }[kind]
    orders = [(first, second)] + [(second, first)] * (not in_order)
    counts = np.zeros((N, N), int)
    for i, j, k in itertools.permutations(range(N), 3):
        counts[i, j] += max(legs(x, y, i, j, k) for x, y in orders)
    return counts


KINDS = {"undirected": [0, 0, 0], "directed": [1, 1, 1], "mixed": [1, 0, 1]}
PATHS = {
    "c(~p, ~q)": lambda p, q, r: (p, q),
    "~r": lambda p, q, r: (r, r),
    "c(~p & !r, ~t(p) | q)": lambda p, q, r: (p & 1 - r, p.T | q),
}


def assert_counts(layers, formula, expected):
    """Also while a chain adds and removes ties."""
    assert ergm.summary(layers, formula).tolist() == pytest.approx(expected(*matrices(layers)))
    model = ergm.GeneralModel(layers, formula, np.zeros(len(expected(*matrices(layers)))))
    draws = ergm.sample(model, 2, sampler=ergm.Metropolis(), burn_in=3, thin=2, rng=1)
    assert draws.statistics.iloc[1].tolist() == pytest.approx(expected(*matrices(draws.graph(1))))


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(
    ("kind", "partner", "in_order"),
    [
        ("undirected", "OTP", False),
        ("mixed", "OSP", True),
        *itertools.product(["directed"], ["OTP", "ITP", "OSP", "ISP", "RTP"], [False, True]),
    ],
)
def test_shared_partners_follow_their_definitions(kind, partner, in_order, path):
    options = f"type='{partner}', Ls.path={path}, L.in_order={in_order}"
    formula = f"espL(0:2, L.base=~p, {options}) + dspL(0:1, {options}) + nspL(1, L.base=~r | q, {options})"  # noqa: E501
    formula += f" + gwespL(0.3, TRUE, L.base=~r, {options})"

    def expected(p, q, r):
        counts = partner_counts(*PATHS[path](p, q, r), partner, in_order)
        pairs = (1 - np.eye(N)) / (2 if kind == "undirected" else 1)
        weights = math.exp(0.3) * (1 - (-math.expm1(-0.3)) ** counts)
        cells = [p * (counts == d) for d in range(3)] + [counts == d for d in range(2)]
        return [(pairs * x).sum() for x in [*cells, (1 - (r | q)) * (counts == 1), r * weights]]

    assert_counts(random_layers(KINDS[kind]), formula, expected)


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("kind", KINDS)
def test_two_stars_follow_their_definitions(kind, path):
    cases = list(itertools.product(["out", "in", "path"][: 1 + 2 * KINDS[kind][0]], [True, False]))
    formula = " + ".join(f"twostarL({path}, '{x}', {distinct})" for x, distinct in cases)

    def expected(*layers):
        first, second = PATHS[path](*layers)
        sides = {"out": (first, second), "in": (first.T, second.T), "path": (first.T, second)}
        pairs = ((*sides[x], distinct) for x, distinct in cases)
        return [x.sum(1) @ y.sum(1) - distinct * (x * y).sum() for x, y, distinct in pairs]

    assert_counts(random_layers(KINDS[kind]), formula, expected)


@pytest.mark.parametrize("kind", ["directed", "mixed"])
def test_logic_and_terms_on_one_dyad_follow_their_definitions(kind):
    formula = (
        "L(~edges + ttriple, ~(p + q + t(r)) / 2) + L(~edges, c(3 ~ xor(p, t(p)), -1 ~ `3`)) + CMBL"
        " + mutualL(Ls=c(~p, ~q)) + mutualL('a', Ls=~r) + mutualL(by='a', Ls=c(~p, ~r), levels=2)"
    )

    def expected(p, q, r):
        most, a, total = (p + q + r.T) // 2, np.arange(N) % 3, p + q + r
        return [
            most.sum(),
            (most * (most @ most)).sum(),
            3 * (p ^ p.T).sum() - r.sum(),
            (gammaln(total + 1) + gammaln(4 - total) - gammaln(4)).sum(),
            (p * q.T).sum(),
            (r * r.T * np.equal.outer(a, a)).sum(),
            (p * r.T * np.add.outer(1 * (a == 1), a == 1)).sum(),
        ]

    assert_counts(random_layers(KINDS[kind]), formula, expected)


def test_two_mode_layers_share_partners_within_a_mode():
    graphs = [nx.bipartite.random_graph(4, 5, 0.5, seed) for seed in range(2)]
    formula = "b1dspL(0:2, Ls.path=c(~`1`, ~`2`)) + gwb2dspL(0, TRUE, Ls.path=c(~`1` & `2`, ~`2`))"

    def expected(p, q):
        one, other = (partner_counts(x, q, "OTP", False) for x in (p, p & q))
        first, second = one[np.triu_indices(4, 1)], other[4:, 4:][np.triu_indices(5, 1)]
        return [*((first == d).sum() for d in range(3)), (second > 0).sum()]

    assert_counts(ergm.Layers(graphs), formula, expected)


def test_a_plain_term_is_summed_over_the_layers():
    layers, formula = random_layers(KINDS["undirected"]), "density + triangle + dsp(0) + sociality"
    apart = sum(ergm.summary(graph, "density + triangle + dsp(0)") for graph in layers.values())
    assert ergm.summary(layers, formula)[:3].to_dict() == pytest.approx(apart.to_dict())
    assert ergm.summary(layers, "L(~density + triangle + dsp(0))").tolist() == pytest.approx(
        apart.tolist()
    )


def test_three_networks_of_two_layers():
    one = ergm.Layers({"p": nx.Graph([(1, 2), (2, 3)]), "q": nx.Graph([(1, 3)])})
    formula = "L(~edges, ~p) + L(~edges, ~q)"
    assert ergm.summary([one] * 3, formula).sum().tolist() == [6, 3]
    fit = ergm.fit([one] * 3, formula)
    assert fit.coefficients.tolist() == pytest.approx([math.log(2), -math.log(2)])
    assert "The layer q lacks 1 node of the others" in fit.notes[0]
    assert set(fit.simulate(rng=1).graph()["q"]) == set(itertools.product(range(3), [1, 2, 3]))


def test_overlap_is_fitted_exactly_as_a_table_of_two_by_two():
    layers = random_layers([0, 0], n=30)
    p, q = matrices(layers)
    (none, only_q), (only_p, both) = np.histogram2d(
        *(x[np.triu_indices(30, 1)] for x in (p, q)), 2
    )[0]
    fit = ergm.fit(layers, [L(Edges(), "p"), L(Edges(), "~q"), L(Edges(), "p & q")])
    expected = np.log([only_p / none, only_q / none, both * none / only_p / only_q])
    assert fit.coefficients.to_numpy() == pytest.approx(expected)
    error = math.sqrt(1 / none + 1 / only_p + 1 / only_q + 1 / both)
    assert fit.standard_errors["L(p&q)~edges"] == pytest.approx(error)
    assert fit.observations == 2 * 435
    assert fit.gof("overlap", rng=1)["overlap"].observed.to_dict() == {
        "p & q": both,
        "p": only_p,
        "q": only_q,
    }


@pytest.mark.parametrize("kind", [*KINDS, "two-mode"])
def test_one_pair_of_each_type_gives_the_fit_of_all_pairs(kind, monkeypatch):
    def network(seed):
        layers = random_layers(KINDS.get(kind, [0, 0, 0]), seed, n=30 + seed)
        for graph in layers.values() if kind == "two-mode" else ():
            nx.set_node_attributes(graph, {u: u % 2 for u in graph}, "bipartite")
            graph.remove_edges_from([(u, v) for u, v in graph.edges if u % 2 == v % 2])
        layers["p"].add_edges_from([(0, 1), (4, 7), (2, 9)], missing=True)
        layers["r"].graph["fixed_dyads"] = [(0, 1), (6, 3)]
        return layers

    formula = "L(~edges, ~p) + N(~L(~edges, ~r), ~n) + L(~edges + nodecov('a'), ~p & !q) + CMBL"
    formula += " + L(~mutual + nodeocov('a'), ~p | r)" * KINDS.get(kind, [0])[0]
    data = [network(seed) for seed in range(3)]
    by_type = ergm.fit(data, formula)
    assert typical_pairs(by_type.model)[1].sum() > 5 * len(typical_pairs(by_type.model)[1]) / 4
    monkeypatch.setattr("ergm.inference.exact.pair_types._FEW_DYADS", math.inf)
    by_pair = ergm.fit(data, formula)
    assert by_type.method == by_pair.method == "exact maximum likelihood, by enumeration"
    assert by_type.coefficients.to_numpy() == pytest.approx(by_pair.coefficients.to_numpy())
    assert by_type.covariance.to_numpy() == pytest.approx(by_pair.covariance.to_numpy(), 1e-5)
    assert by_type.log_likelihood == pytest.approx(by_pair.log_likelihood)


def test_a_layer_without_a_term_for_its_density_gets_a_note():
    layers, formula = random_layers([0, 0]), "L(~edges, ~p) + L(~edges, ~p & q)"
    assert "Add L(~edges, ~q)" in ergm.fit(layers, formula).notes[0]
    assert not ergm.fit(layers, formula + " + edges").notes


def test_layers_that_exclude_each_other_get_an_infinite_coefficient():
    likes = nx.gnp_random_graph(15, 0.3, 1, directed=True)
    dislikes = nx.difference(nx.gnp_random_graph(15, 0.3, 2, directed=True), likes)
    formula = "L(~edges, ~a) + L(~edges, ~b) + L(~edges, ~a & b)"
    fit = ergm.fit(ergm.Layers(a=likes, b=dislikes), formula)
    none = 210 - likes.size() - dislikes.size()
    expected = [math.log(likes.size() / none), math.log(dislikes.size() / none), -math.inf]
    assert fit.coefficients.tolist() == pytest.approx(expected)


def test_an_undirected_layer_beside_a_directed_one_counts_each_pair_once():
    layers = random_layers([1, 0], n=12)
    fit = ergm.fit(layers, "L(~edges, ~p) + L(~edges + nodematch('a'), ~q)")
    alone = ergm.fit(layers["q"], "edges + nodematch('a')")
    assert fit.standard_errors[1:].tolist() == pytest.approx(alone.standard_errors.tolist())
    assert fit.observations == len(fit.tie_probabilities()) == 132 + 66
    pairs = [("q", 0, 3), ("q", 3, 0)]
    expected = alone.tie_probabilities([(0, 3)]).probability.item()
    assert fit.tie_probabilities(pairs).probability.tolist() == pytest.approx([expected] * 2)
    assert list(fit.tie_probabilities([(3, 0)]).index) == [("p", 3, 0), ("q", 3, 0)]
    drawn = fit.simulate(rng=1).graph()
    assert [graph.is_directed() for graph in drawn.values()] == [True, False]
    assert {"p.idegree", "q.degree"} <= set(fit.gof(draws=5, rng=1))


def test_layers_are_aligned_by_label_and_share_attributes_and_covariates():
    first, second = nx.Graph([("x", "y"), ("y", "z")]), nx.Graph([("z", "y"), ("z", "x")])
    nx.set_node_attributes(second, {"x": 1, "y": 10, "z": 100}, "w")
    second.graph["km"] = np.array([[0, 1, 20], [1, 0, 300], [20, 300, 0]])  # z, y, x
    for graph, size in (first, 1), (second, 2):
        nx.set_node_attributes(graph, size, "size")
    layers = ergm.Layers({"my ties": first, "b": second})
    formula = (
        "L(~nodecov('w') + edgecov('km'), ~`my ties` & !b) + edgecov('km') + nodecov('size.b')"
    )
    assert ergm.summary(layers, formula).tolist() == [11, 300, 322, 16]
    assert "disagree on 'size'" in ergm.fit(layers, "edges").notes[0]


def test_a_draw_is_layers_that_can_be_used_again(tmp_path):
    layers = random_layers([1, 1], n=12)
    formula = "L(~edges, ~p) + L(~edges, ~q) + gwespL(0.2, TRUE, L.base=~q, Ls.path=~p)"
    fit = ergm.fit(layers, formula, constraints={"p": "bd(maxout=9)"}, rng=1)
    draws = fit.simulate(3, rng=1)
    assert ergm.summary(drawn := draws.graph(2), formula).tolist() == pytest.approx(
        draws.statistics.iloc[2].tolist()
    )
    assert drawn["p"].nodes[4] == {"a": 1}
    assert (draws.to_sparse(2)["q"].toarray() == matrices(drawn)[1]).all()
    files = draws.to_graphml(tmp_path / "draws")
    assert files[-1].name == "draw-2-q.graphml"
    assert set(nx.read_graphml(files[-1], int).edges) == set(drawn["q"].edges)
    for result in fit, draws:
        result.save(tmp_path / "saved.ergm")
        assert repr(ergm.load(tmp_path / "saved.ergm")) == repr(result)
    assert nx.utils.graphs_equal(ergm.load(tmp_path / "saved.ergm").graph(2)["q"], drawn["q"])
    gof = fit.gof(["odegree", lambda each: each["p"].size()], draws=5, rng=1)
    assert list(gof) == ["p.odegree", "q.odegree", "lambda"]
    assert gof["lambda"].observed.item() == layers["p"].size()


def test_a_layers_name_cannot_lead_a_file_elsewhere(tmp_path):
    layers = ergm.Layers({"../a": nx.path_graph(3), "../A": nx.path_graph(3)})
    files = ergm.sample(ergm.GeneralModel(layers, "edges", [0]), rng=1).to_graphml(tmp_path / "x")
    assert len(set(files)) == 2 and {file.parent for file in files} == {tmp_path / "x"}


PATH = nx.path_graph(4)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: ergm.Layers({"p": PATH}), "two or more"),
        (lambda: ergm.Layers(p=PATH, q=nx.relabel_nodes(PATH, str)), "where another has"),
        (lambda: ergm.Layers(p=PATH, q=nx.path_graph("abc")), "shares none"),
        (lambda: ergm.Layers(p=PATH, q=nx.complete_bipartite_graph(2, 2)), "cannot be mixed"),
        (lambda: ergm.summary(PATH, "L(~edges, ~p)"), "needs several relations"),
        (lambda: ergm.NetSeries([random_layers([0, 0])] * 2), "one relation"),
        (lambda: ergm.fit(random_layers([0, 0]), "sum", reference="Poisson"), "are binary"),
        (lambda: ergm.fit([random_layers([0, 0]), PATH], "edges"), "same layers"),
        (lambda: ergm.fit(random_layers([0, 0]), "edges").simulate(network=PATH), "fit's layers"),
        (lambda: ergm.fit(random_layers([1, 0]), "edges"), "must name its layers"),
        (lambda: ergm.fit(random_layers([1, 0]), "L(~edges)", constraints="odegrees"), "alone"),
        (lambda: ergm.fit(random_layers([1, 0]), "L(~gwesp(0, TRUE))"), "an L for each"),
        *(
            (lambda x=formula: ergm.summary(random_layers([1, 1]), x), message)
            for formula, message in [
                ("L(~edges, ~pp)", "no layer 'pp'"),
                ("L(~edges, ~!p)", "wherever no layer has one"),
                ("L(~edges, ~system(p))", "In the layers ~system"),
                ("L(~edges, ~sum(p))", "TRUE or FALSE in each dyad"),
                ("CMBL(~p)", "from 2 to 16"),
                ("twostarL(c(~p, ~q))", "needs a type"),
                ("espL(1)", "needs its layers"),
                ("dspL(1, Ls.path=c(~p, ~q, ~p))", "one or two layers"),
            ]
        ),
    ],
)
def test_what_layers_cannot_have_is_refused(action, message):
    with pytest.raises(ergm.InputError, match=message):
        action()


def test_files_of_format_version_5_stay_readable():
    folder = Path(__file__).parents[1] / "io" / "versions"
    fit = ergm.load(folder / "layers-fit-5.ergm")
    assert fit.coefficients.tolist() == pytest.approx([0, -math.log(2)])
    assert [x.is_directed() for x in fit.simulate(rng=1).graph().values()] == [False, True]
    draws = ergm.load(folder / "layers-draws-5.ergm")
    densities = [sum(map(nx.density, layers.values())) for layers in draws.graphs()]
    assert draws.statistics["density"].tolist() == pytest.approx(densities)
