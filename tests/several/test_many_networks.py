"""`N`, and what else a list of networks can have."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest
from scipy import optimize
from scipy.special import expit, logsumexp

import ergm
from ergm.statistics import EdgeCov, Edges, N


def households(count=60, seed=0):
    rng, graphs = np.random.default_rng(seed), []
    for k in range(count):
        graph = nx.gnp_random_graph(n := int(rng.integers(2, 6)), 0.9 - 0.08 * n, seed=rng)
        nx.set_node_attributes(graph, dict(enumerate(rng.integers(1, 80, n).tolist())), "age")
        graph.graph.update(weekday=bool(k % 3), town="abc"[k % 4 % 3])
        graphs.append(graph)
    return graphs


def triangles(graph):
    return sum(nx.triangles(graph).values()) / 3


def all_graphs(n):
    dyads = list(itertools.combinations(range(n), 2))
    for tied in itertools.product([0, 1], repeat=len(dyads)):
        (graph := nx.empty_graph(n)).add_edges_from(itertools.compress(dyads, tied))
        yield graph


def test_an_exact_fit_is_the_maximum_of_the_product_of_likelihoods():
    graphs = households()

    def rows(graph):
        edges = graph.number_of_edges()
        return [edges, edges * math.log(len(graph)), triangles(graph), nx.number_of_isolates(graph)]

    tables = {n: np.array([rows(each) for each in all_graphs(n)]) for n in range(2, 6)}
    observed = np.sum([rows(graph) for graph in graphs], axis=0)

    def loss(x):
        return sum(logsumexp(tables[len(graph)] @ x) for graph in graphs) - observed @ x

    best = optimize.minimize(loss, np.zeros(4), options={"gtol": 1e-7})
    fit = ergm.fit(graphs, "N(~edges, lm=~log(n)) + N(~triangle + isolates)")
    assert fit.method == "exact maximum likelihood, by enumeration"
    assert fit.coefficients.to_numpy() == pytest.approx(best.x, abs=1e-4)
    assert fit.log_likelihood == pytest.approx(-best.fun, abs=1e-7)
    assert fit.targets.to_numpy() == pytest.approx(observed)
    log_z = ergm.log_partition(fit.model).value
    assert observed @ fit.coefficients - log_z == pytest.approx(-best.fun, abs=1e-7)
    draws = fit.simulate(4000, keep="statistics", rng=1)
    assert isinstance(draws.sampler, ergm.ExactEnumeration)
    errors = np.sqrt(np.diag(np.linalg.inv(fit.covariance)))
    assert np.abs((draws.statistics.mean() - observed) / errors).max() < 4 / math.sqrt(4000)
    assert draws.statistics.std().to_numpy() == pytest.approx(errors, rel=0.05)


def test_weights_too_far_apart_to_multiply_are_summed_in_logarithms():
    """The ties cost a thousand nats, which the triangles give back."""
    graphs = [nx.complete_graph(4), nx.empty_graph(4), nx.empty_graph(4)]
    formula = "edges + offset(triangle)"
    fit = ergm.fit(graphs, formula, offsets=[300])
    assert fit.coefficients["edges"] == pytest.approx((math.log(1 / 2) - 1200) / 6)


def test_each_network_counts_by_its_own_size():
    graphs = [nx.karate_club_graph(), nx.florentine_families_graph(), nx.empty_graph(1)]
    formula = "density + meandeg + triadcensus + dsp(0) + degcor"
    apart = sum(ergm.summary(graph, formula) for graph in graphs[:2])
    for text in formula, f"N(~{formula})":
        model = ergm.GeneralModel(graphs, text, np.zeros(len(apart)))
        assert model.terms.observed == pytest.approx(apart.to_numpy())
    assert list(ergm.GeneralModel(graphs, formula, 0 * apart).terms.names) == list(apart.index)


def test_a_function_of_totals_is_computed_in_each_network_however_small():
    graphs = [nx.path_graph(3), nx.complete_graph(3)]
    model = ergm.GeneralModel(graphs, "degcor + Log(~degree(9) + edges, -1)", [0, 0, 0])
    assert model.terms.observed == pytest.approx([-1, -2, math.log(6)])


def test_each_wave_of_a_series_counts_by_its_own_size():
    waves = [nx.path_graph(5), nx.star_graph(4), nx.path_graph(4)]
    assert ergm.fit(ergm.NetSeries(waves), "density").targets.item() == pytest.approx(0.4 + 0.5)


def test_a_fit_of_meandeg_is_one_of_edges_over_the_size():
    graphs = households()
    one, other = (ergm.fit(graphs, x) for x in ("meandeg", "N(~edges, lm=~0 + I(2/n))"))
    assert one.coefficients.to_numpy() == pytest.approx(other.coefficients.to_numpy())


def test_computed_attributes_are_each_networks_own_only_within_n():
    graphs = [graph for graph in households(12) if len(graph) > 2]
    term = "nodecov(~age - mean(age))"
    own = sum(ergm.summary(graph, term).iloc[0] for graph in graphs)
    shared = ergm.summary(nx.disjoint_union_all(graphs), term).iloc[0]
    found = ergm.GeneralModel(graphs, f"N(~{term}) + {term}", [0, 0]).terms.observed
    assert found == pytest.approx([own, shared])
    assert own != pytest.approx(shared)


def test_offsets_shift_each_networks_coefficient():
    graphs = households()
    sizes = np.array([len(graph) for graph in graphs])
    dyads, ties = sizes * (sizes - 1) / 2, sum(graph.number_of_edges() for graph in graphs)
    expected = optimize.brentq(lambda x: dyads @ expit(x - np.log(sizes)) - ties, -9, 9)
    for term in (
        "N(~edges, offset=~-log(n))",
        "N(~edges, lm=~offset(-log(n)))",
        N([Edges()], offset=-np.log(sizes)),
    ):
        coefficients = ergm.fit(graphs, term).coefficients
        assert coefficients.tolist() == pytest.approx([expected, 1])
    both = ergm.fit(graphs, "edges + N(~edges, lm=~0 + offset(-log(n)))").coefficients
    assert both.to_dict() == pytest.approx({"edges": expected, "offset(N(-log(n))~edges)": 1})


def test_networks_outside_the_subset_need_neither_variable_nor_attribute():
    graphs = households()
    for graph in graphs[::3]:
        del graph.graph["town"]
        for _, data in graph.nodes(data=True):
            del data["age"]
    formula = "N(~edges + absdiff('age'), lm=~town{})"
    found = ergm.fit(graphs, "edges + " + formula.format(", subset=~weekday"))
    alone = ergm.fit([graph for graph in graphs if graph.graph["weekday"]], formula.format(""))
    assert found.coefficients[2:].to_dict() == pytest.approx(alone.coefficients[1:].to_dict())
    with pytest.raises(ergm.InputError, match="leave them out"):
        ergm.fit(graphs, "N(~edges, lm=~town)")


def test_names_of_networks_and_constant_node_attributes_are_variables():
    graphs = dict(zip("xyz", households(3, seed=2)))
    for name, graph in graphs.items():
        nx.set_node_attributes(graph, 2.0 if name == "y" else 1.0, "income")
    table = ergm.summary(graphs, "N(~edges, lm=~0 + income + I(.NetworkName == 'z'))")
    edges = np.array([graph.number_of_edges() for graph in graphs.values()])
    assert list(table.index) == ["x", "y", "z"]
    assert table.to_numpy().T.tolist() == (edges * [[1, 2, 1], [1, 1, 0], [0, 0, 1]]).tolist()
    assert ("y", 0) in ergm.fit(graphs, "edges").simulate(rng=1).graph()


def test_each_network_has_its_own_covariate():
    graphs, rng = households(20), np.random.default_rng(1)
    for graph in graphs:
        graph.graph["km"] = (km := rng.random((len(graph),) * 2)) + km.T
    expected = sum(len(x) * x.graph["km"][edge] for x in graphs for edge in x.edges)
    for term in "edgecov('km')", EdgeCov([graph.graph["km"] for graph in graphs]):
        model = ergm.GeneralModel(graphs, N([term], lm="~0 + n"), [0])
        assert model.terms.observed == pytest.approx([expected])


def test_each_network_has_its_own_constraints():
    graphs = {"a": nx.cycle_graph(9), "b": nx.path_graph(9), "c": nx.cycle_graph(9)}
    rules = {"a": "degrees", "b": ["bd(maxout=2)", ergm.constraints.FixedDyads([(0, 1), (0, 2)])]}
    draws = ergm.sample(ergm.GeneralModel(graphs, "edges", [0.5], rules), 200, rng=1)
    a, b, c = np.split(draws.degrees, 3, axis=1)
    assert (a == 2).all() and (b.min(), b.max()) == (0, 2) and c.max() > 4
    assert all(x.has_edge(("b", 0), ("b", 1)) for x in draws.graphs())
    assert not all(x.has_edge(("a", 0), ("a", 1)) for x in draws.graphs())


def test_a_fit_predicts_networks_of_other_sizes_and_of_one_level():
    fit = ergm.fit(households(), "N(~edges, lm=~log(n) + town)")
    new = nx.empty_graph(9)
    new.graph["town"] = "c"
    expected = expit(fit.coefficients @ [1, math.log(9), 0, 1])
    assert fit.tie_probabilities([(0, 1)], network=new).probability.item() == pytest.approx(
        expected
    )
    assert fit.simulate(300, network=[new, new], rng=1).densities.mean() == pytest.approx(
        expected, abs=0.015
    )
    new.graph["town"] = "d"
    with pytest.raises(ergm.InputError, match="says nothing of these networks"):
        fit.simulate(network=new)
    with pytest.raises(ergm.InputError, match="says nothing of these networks"):
        ergm.fit(households(), "N(~edges, lm=~scale(n))").simulate(network=new)


def test_gof_finds_the_network_that_does_not_belong():
    graphs = {f"class {k}": nx.gnp_random_graph(20, 0.15, seed=k) for k in range(12)}
    graphs["class 7"] = nx.disjoint_union_all([nx.complete_graph(4)] * 5)
    gof = ergm.fit(graphs, "edges").gof("edges + triangle + degree(0)", draws=400, rng=1)
    worst = gof.networks.iloc[0]
    assert (worst.name, worst.statistic, worst.observed) == ("class 7", "triangle", 20)
    assert (gof.networks.p_value < 0.01).sum() == 1
    density = sum(graph.number_of_edges() for graph in graphs.values()) / (12 * 190)
    counts = np.array([graph.number_of_edges() for graph in graphs.values()])
    expected = (counts - 190 * density) / math.sqrt(190 * density * (1 - density))
    assert gof.residuals["edges"].to_numpy() == pytest.approx(expected, abs=0.25)
    isolates = [nx.number_of_isolates(graph) for graph in graphs.values()]
    assert gof.by_network.observed[0, :, 2].tolist() == isolates
    assert "class 7" in str(gof)


def test_under_the_true_model_few_networks_are_marked():
    graphs = [nx.gnp_random_graph(12, 0.3, seed=k) for k in range(200)]
    p_values = ergm.fit(graphs, "edges").gof("edges + triangle", rng=1).networks.p_value
    assert 0.01 < (p_values < 0.05).mean() < 0.09 and 0.4 < p_values.mean() < 0.62


def test_valued_networks_take_n():
    graphs = [nx.karate_club_graph(), nx.les_miserables_graph()]
    fit = ergm.fit(graphs, "N(~sum, lm=~0 + factor(.NetworkID))", reference="Poisson")
    means = [x.size("weight") / math.comb(len(x), 2) for x in graphs]
    assert fit.coefficients.to_numpy() == pytest.approx(np.log(means))
    assert fit.gof(draws=20, rng=1).residuals.shape == (2, 2)


def test_a_saved_fit_keeps_its_variables_and_constraints(tmp_path):
    formula = "N(~edges, lm=~weekday + offset(-log(n))) + density + triangle"
    fit = ergm.fit(households(), formula, constraints={3: "degrees"})
    fit.save(tmp_path / "fit.ergm")
    loaded = ergm.load(tmp_path / "fit.ergm")
    assert str(loaded.summary()) == str(fit.summary())
    assert loaded.simulate(5, rng=1).statistics.equals(fit.simulate(5, rng=1).statistics)


@pytest.mark.parametrize(
    ("formula", "constraints", "message"),
    [
        ("N(~edges, lm=~wekday)", None, "no variable 'wekday'.*Did you mean"),
        ("N(~edges, subset=~n > 9)", None, "holds no network"),
        ("N(~edges, lm=3)", None, "lm must be a formula"),
        ("N(~edges, offset=c(1, 2))", None, "offset must give one number"),
        ("N(~gwesp, lm=~n)", None, "decay of gwesp cannot be estimated"),
        ("N(~nodecov('height'))", None, "no node attribute 'height'"),
        ("edges", {99: "degrees"}, "no network or layer 99"),
        ("edges", {0: "edges"}, "constraints of 0: The number of edges"),
        ("triangle", "edges", "cannot fix the size of each"),
    ],
)
def test_what_cannot_be_fitted_is_refused(formula, constraints, message):
    with pytest.raises(ergm.InputError, match=message):
        ergm.fit(households(), formula, constraints=constraints)
