"""Tempering and perfect sampling."""

import networkx as nx
import numpy as np
import pytest
from exact_law import LEVEL, p_value
from scipy import stats

import ergm


@pytest.mark.parametrize(
    ("formula", "coefficients"),
    [("edges + triangle", [-2.2, 2.2]), ("edges + kstar(2:3)", [-2.4, 0.4, 0.5])],
)
def test_tempering_follows_the_exact_law(formula, coefficients):
    model = ergm.GeneralModel(5, formula, coefficients)
    draws = ergm.sample(model, 2500, workers=1, rng=0)
    assert draws.sampler == ergm.Tempering()
    wrong = model.with_coefficients(np.add(coefficients, np.eye(len(coefficients))[0] * 0.06))
    assert p_value(draws) > LEVEL > p_value(draws, wrong)


@pytest.mark.parametrize(
    ("n", "theta", "count"), [(30, (0.002, 0.6), 600), (100, (0.0002, 0.7), 250)]
)
def test_tempering_agrees_with_the_two_star_sampler(n, theta, count):
    model = ergm.TwoStarModel(n, *theta)
    tempered = ergm.sample(model, count, sampler=ergm.Tempering(), workers=1, rng=0).densities
    reference = ergm.sample(model, 20_000, keep="statistics", rng=0).densities
    assert stats.ks_2samp(tempered, reference).pvalue > 0.01
    assert stats.binomtest((tempered > 0.5).sum(), count, 0.5).pvalue < LEVEL


def coexisting(n):
    diagram = ergm.phase_diagram(ergm.GeneralModel(n, "edges + triangle", [-2, 0]), resolution=30)
    point = diagram.coexistence[np.abs(diagram.coexistence[:, 0] + 2).argmin()]
    return ergm.GeneralModel(n, "edges + triangle", point)


def test_opposite_starts_give_the_same_shares_near_coexistence():
    model = coexisting(30)
    counts = [
        (ergm.sample(model, 300, initial=start, workers=1, rng=seed).densities > 0.5).sum()
        for seed, start in enumerate([nx.empty_graph(30), nx.complete_graph(30)])
    ]
    assert all(30 < count < 270 for count in counts)
    assert stats.fisher_exact([[count, 300 - count] for count in counts]).pvalue > 0.01


@pytest.mark.parametrize(("triangle", "dense"), [(0.06, False), (0.07, True)])
@pytest.mark.parametrize("start", [nx.empty_graph, nx.complete_graph])
def test_the_dominant_well_is_drawn_whatever_the_start(start, triangle, dense):
    model = ergm.GeneralModel(100, "edges + triangle", [-2, triangle])
    densities = ergm.sample(model, 20, initial=start(100), rng=0).densities
    assert len(model.mean_field.wells) == 2
    assert ((densities > 0.5) == dense).all()


def test_a_dense_well_without_weight_costs_a_large_sparse_model_nothing():
    model = ergm.GeneralModel(20_000, "edges + triangle", [-9.5, 0.001])
    assert len(model.mean_field.wells) == 2
    densities = ergm.sample(model, 2, keep="statistics", rng=0).densities
    assert densities == pytest.approx(np.exp(-9.5), rel=0.05)


def test_log_partition_adds_up_coexisting_phases(monkeypatch):
    model = ergm.GeneralModel(7, "edges + triangle", [-2.2, 1.3])
    exact = ergm.log_partition(model)
    monkeypatch.setattr("ergm.inference.partition.can_list", lambda space: False)
    found = ergm.log_partition(model, rng=0)
    assert abs(found.value - exact.value) < 3 * found.se < 0.15


@pytest.mark.parametrize(
    "model",
    [
        ergm.TwoStarModel(4, 0.1, 0.4),
        ergm.GeneralModel(4, "edges + triangle + cycle(4)", [-1.0, 0.8, 0.3]),
        ergm.GeneralModel(
            nx.empty_graph(3, nx.DiGraph), "edges + mutual + ttriple", [-1, 0.8, 0.3]
        ),
    ],
    ids=repr,
)
def test_perfect_draws_are_exact_and_independent(model):
    draws = ergm.sample(model, 2500, sampler=ergm.Perfect(), workers=1, rng=0)
    wrong = ergm.GeneralModel(model.network, model.statistics, model.parameters + 0.05)
    assert (draws.burn_in, draws.thin) == (0, 1)
    assert p_value(draws) > LEVEL > p_value(draws, wrong)
    assert abs(np.corrcoef(draws.densities[1:], draws.densities[:-1])[0, 1]) < 0.06


def test_blocks_that_seldom_meet_do_not_bias_perfect_draws(monkeypatch):
    monkeypatch.setattr("ergm.samplers.perfect._Coupling.meeting_time", lambda *_: 1)
    draws = ergm.sample(
        ergm.TwoStarModel(3, 0.2, 0.15), 1500, sampler=ergm.Perfect(), workers=1, rng=0
    )
    assert p_value(draws) > LEVEL


def test_perfect_draws_at_the_papers_size():
    draws = ergm.sample(ergm.TwoStarModel(1000, 0.25, 0.25), 10, sampler=ergm.Perfect(), rng=0)
    assert np.abs(draws.densities - 0.7185).max() < 0.003


def test_perfect_gives_up_where_chains_do_not_meet():
    with pytest.raises(ergm.ConvergenceError, match="did not meet in 400 sweeps"):
        ergm.sample(ergm.TwoStarModel(300, 0, 0.55), sampler=ergm.Perfect(max_sweeps=400), rng=0)


@pytest.mark.parametrize("formula", ["edges + triangle", "edges + gwesp(0.5, fixed=TRUE)"])
def test_perfect_refuses_models_that_are_not_monotone(formula):
    model = ergm.GeneralModel(9, formula, [-1, -0.2 if "triangle" in formula else 0.2])
    with pytest.raises(ergm.InputError, match=r"less likely\. Metropolis can"):
        ergm.sample(model, sampler=ergm.Perfect())
