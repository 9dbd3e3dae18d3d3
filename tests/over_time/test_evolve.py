"""Networks followed through time. tests/combinations compares their steps with enumeration."""

import math
from concurrent.futures import ThreadPoolExecutor

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest
import reference
from scipy import sparse
from scipy.special import expit, logit

import ergm

EDGES = "Form(~edges) + Persist(~edges)"
CLOSING = "Form(~edges + gwesp(0.25, fixed=TRUE)) + Persist(~edges + nodematch('club'))"


@pytest.fixture(scope="module")
def model():
    return ergm.TemporalModel(ergm.datasets.karate_club(), CLOSING, [-4.5, 0.5, 0.8, 0.8])


def assert_near(counts, mean):
    assert abs(np.mean(counts) - mean) < 4.5 * math.sqrt(mean / len(counts))


@pytest.mark.parametrize("case", reference.cases("temporal", "simulations"))
def test_runs_are_those_of_r(case):
    model = ergm.TemporalModel(reference.network(case["network"]), case["formula"], case["coef"])
    table = ergm.evolve(model, 50, 100, monitor=case["monitor"], rng=1).statistics
    by_step = table[case["names"]].groupby("step")
    errors = np.sqrt(np.square(case["se"]) + np.square(case["sd"]) / 100)
    assert (np.abs(by_step.mean().loc[case["steps"]].to_numpy() - case["mean"]) < 4 * errors).all()
    np.testing.assert_allclose(by_step.std().loc[case["steps"]], case["sd"], rtol=0.35)


def test_monitored_values_are_those_of_the_graphs(model):
    plain = "edges + triangle + isolates + Log(~kstar(2))"
    ages = "mean.age + edge.ages + edges.ageinterval(2, c(4, Inf)) + nodemix.mean.age('club')"
    result = ergm.evolve(model, 12, 60, monitor=f"{plain} + {ages}", rng=1)
    for run, step in (0, 0), (1, 5), (59, 12):
        graph, row = result.graph(run, step), result.statistics.loc[run, step]
        np.testing.assert_allclose(row.iloc[:4], ergm.summary(graph, plain))
        found = np.array([age for *_, age in graph.edges(data="age")])
        across = [x for u, v, x in graph.edges(data="age") if graph.nodes[u] != graph.nodes[v]]
        expected = [
            found.mean(),
            found.sum(),
            ((found >= 2) & (found < 4)).sum(),
            (found >= 2).sum(),
        ]
        np.testing.assert_allclose(row.iloc[4:8], expected)
        assert row["nodemix.mean.age.club.Mr. Hi.Officer"] == pytest.approx(np.mean(across))


def test_spells_hold_every_tie_of_every_step(model):
    result = ergm.evolve(model, 10, rng=2)
    spells, changes = result.spells(), result.changes.loc[0]
    for step in range(1, 11):
        there = spells[(spells.onset <= step) & ~(spells.end <= step)]
        assert nx.Graph(zip(there.source, there.target)).edges == result.graph(0, step).edges
        assert len(there) == result.statistics.edges[0, step]
        assert changes.loc[step].tolist() == [
            (spells.onset == step).sum(),
            (spells.end == step).sum(),
        ]


def test_ages_are_weighted_by_covariates_and_levels():
    graph = nx.Graph([(0, 1, {"since": 2}), (1, 2, {"since": 5}), (2, 3, {"since": 9})])
    nx.set_node_attributes(graph, dict(enumerate("aabb")), "side")
    graph.graph["km"] = nx.Graph([(0, 1, {"km": 3}), (2, 3, {"km": 1})])
    model = ergm.TemporalModel(graph, EDGES, [-np.inf, np.inf], ages="since")
    monitor = (
        "edgecov.ages('km', 'km') + edgecov.mean.age('km', 'km') + nodefactor.mean.age('side') "
        "+ EdgeAges(~edges + nodematch('side'))"
    )
    table = ergm.evolve(model, 1, monitor=monitor).statistics
    assert table.iloc[0].tolist() == pytest.approx([15, 15 / 4, 9 / 3, 23 / 3, 16, 11])
    assert table.iloc[1].tolist() == pytest.approx([19, 19 / 4, 12 / 3, 26 / 3, 19, 13])


def test_ties_begin_with_their_given_ages():
    graph = nx.Graph([(0, 1, {"since": 7}), (1, 2, {"since": 1})])
    model = ergm.TemporalModel(
        graph, EDGES, {"Form(1)~edges": -np.inf, "Persist~edges": np.inf}, ages="since"
    )
    result = ergm.evolve(model, 3, monitor="mean.age")
    assert result.statistics["mean.age"].tolist() == [4, 5, 6, 7]
    assert result.spells().onset.tolist() == [-6, 0]


def test_a_seed_gives_the_same_runs_wherever_they_are_made(model):
    alone = ergm.evolve(model, 4, 100, workers=1, rng=1).statistics
    with ThreadPoolExecutor(2) as pool:
        assert ergm.evolve(model, 4, 100, executor=pool, rng=1).statistics.equals(alone)
    assert ergm.evolve(model, 4, 100, workers=3, rng=1).statistics.equals(alone)


def test_a_step_costs_by_its_changes_and_not_by_its_ties():
    costs = []
    for n in 2000, 20_000:
        start, formula = (
            nx.gnm_random_graph(n, n // 2, seed=1),
            "Form(~edges + concurrent) + Persist(~edges + isolates)",
        )
        model = ergm.TemporalModel(
            start, formula, [math.log(100 / n**2), -0.2, math.log(n / 100), 0.1]
        )
        costs.append(ergm.evolve(model, 3, rng=1).proposals_per_step)
    assert costs[1] < 3 * costs[0] < 20_000


def test_the_chain_is_long_enough_for_many_changes_from_an_empty_start():
    # The dependent terms have no weight, but make a chain necessary.
    n, formula = 3000, "Form(~edges + concurrent) + Persist(~edges + concurrent)"
    result = ergm.evolve(ergm.TemporalModel(n, formula, [-8, 0, 0, 0]), 4, 8, rng=1)
    mean = 0.0
    for step in range(1, 5):
        mean = mean / 2 + (math.comb(n, 2) - mean) * expit(-8)
        assert_near(result.statistics.edges[:, step], mean)


def test_a_few_frail_ties_among_lasting_ones_end_at_their_own_rate():
    start = nx.path_graph(4000)
    nx.set_node_attributes(start, {node: int(node < 40) for node in start}, "frail")
    model = ergm.TemporalModel(
        start, "Form(~edges) + Persist(~edges + nodecov('frail'))", [-np.inf, 8, -4]
    )
    ended = ergm.evolve(model, 1, 40, rng=1).changes.dissolved
    assert_near(ended, 39 / 2 + expit(-4) + 3959 * expit(-8))


@pytest.mark.parametrize("n", [1500, 20_000])
def test_a_few_favoured_dyads_form_at_their_own_rate(n):
    nodes = nx.empty_graph(n)
    kin = sparse.coo_array((np.ones(60), (np.arange(60), np.arange(60) + 100)), (n, n))
    nodes.graph["kin"], usual = kin + kin.T, logit(200 / n**2)
    model = ergm.TemporalModel(
        nodes, "Form(~edges + edgecov('kin')) + Persist(~edges)", [usual, -usual, 0]
    )
    assert_near(ergm.evolve(model, 1, 20, rng=1).statistics["edgecov.kin"][:, 1], 30)


def test_coefficients_follow_their_trend():
    model = ergm.TemporalModel(60, "Form(~edges, lm=~.Time) + Persist(~edges)", [-6, 1, -np.inf])
    result = ergm.evolve(model, 3, 100, rng=1)
    assert_near(result.changes.formed[:, 1], 1770 * expit(-5))
    assert_near(result.changes.formed[:, 3], (1770 - 32) * expit(-3))


def test_changed_attributes_rule_the_next_step():
    nodes = nx.empty_graph(40)
    nx.set_node_attributes(nodes, {node: "ill" if node < 10 else "well" for node in nodes}, "state")
    model = ergm.TemporalModel(
        nodes, "Form(~edges + nodefactor('state')) + Persist(~edges)", [-4, 1, -np.inf]
    )

    def cure(state):
        assert state.graph().size() == len(state.ties)
        if state.step == 1:
            state.nodes["state"] = "well"
        return {"ill": (state.nodes.state == "ill").sum()}

    result = ergm.evolve(model, 2, 30, update=cure, rng=1)
    table = result.statistics
    assert_near(table.edges[:, 1], 45 * expit(-4) + 300 * expit(-3) + 435 * expit(-2))
    assert_near(table.edges[:, 2], (780 - 67) * expit(-2))
    assert (table["nodefactor.state.well"] == 2 * table.edges).all() and table.ill.sum() == 0
    assert [result.graph(3, step).nodes[0]["state"] for step in (0, 1)] == ["ill", "well"]
    assert nodes.nodes[0]["state"] == "ill"


def test_a_step_that_would_jump_to_another_phase_is_refused():
    model = ergm.TemporalModel(60, "Form(~edges + triangle) + Persist(~edges)", [-5, 1, 1])
    with pytest.raises(ergm.DegeneracyError, match="one step can go from 0 edges"):
        ergm.evolve(model, 2, rng=1)


def test_the_plot_has_a_panel_for_each_statistic(model):
    axes = ergm.plots.evolution(result := ergm.evolve(model, 5, 20, rng=1))
    assert [ax.get_title() for ax in axes] == list(result.statistics)
    np.testing.assert_allclose(
        axes[0].lines[-1].get_ydata(), result.statistics.edges.groupby("step").mean()
    )
    plt.close("all")


def with_update(function, constraints=None):
    nodes = ergm.datasets.karate_club()
    model = ergm.TemporalModel(
        nodes, "Form(~edges + nodefactor('club')) + Persist(~edges)", [-4, 0, 1], constraints
    )
    return ergm.evolve(model, 3, update=function)


def rename_club(state):
    state.nodes.loc[0, "club"] = "Aikido"


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: ergm.evolve(ergm.GeneralModel(5, "edges", [0]), 3), "takes an ergm.TemporalModel"),
        (lambda: ergm.evolve(ergm.TemporalModel(5, EDGES, [0, 0], "edges"), 3), "nor fix them"),
        (lambda: ergm.evolve(ergm.TemporalModel(5, "Log(~Form(~edges))", [1]), 3), "outermost"),
        (lambda: ergm.evolve(ergm.TemporalModel(5, EDGES, [0, 0]), 3).graph(0, 4), "no step 4"),
        (
            lambda: ergm.evolve(
                ergm.TemporalModel(5, EDGES, [0, 0]), 3, keep="statistics"
            ).spells(),
            "keep='ties'",
        ),
        (lambda: ergm.TemporalModel(5, "Form(~mean.age)", [0]), "only be monitored"),
        (
            lambda: ergm.TemporalModel(nx.Graph([(0, 1, {"missing": True})]), EDGES, [0, 0]),
            "unobserved",
        ),
        (lambda: with_update(lambda state: state.nodes), "dict of numbers"),
        (lambda: with_update(lambda state: {"edges": 1}), "also monitored"),
        (
            lambda: with_update(lambda state: setattr(state, "nodes", state.nodes[1:])),
            "keep its rows",
        ),
        (lambda: with_update(rename_club), "in place of 'nodefactor.club.Officer'"),
        (lambda: with_update(rename_club, "Dyads(vary=~nodematch('club'))"), "constraints read"),
    ],
)
def test_bad_runs_are_refused(make, words):
    with pytest.raises(ergm.InputError, match=words):
        make()
