"""Mean-field theory against closed forms and simulation."""

import math

import networkx as nx
import numpy as np
import pytest

import ergm
from ergm.statistics import Edges, Subgraph


def edge_triangle(n, edges, strength):
    """The model whose log-odds in a random graph of density p are edges + strength × p²."""
    return ergm.GeneralModel(n, "edges + triangle", [edges, strength / (n - 2)])


def test_copies_are_the_counts_in_the_complete_graph():
    statistics = ["edges + kstar(2:4) + triangle + cycle(4:6)", Subgraph(nx.bull_graph())]
    theory = ergm.GeneralModel(8, statistics, np.zeros(9)).mean_field
    np.testing.assert_allclose(theory.copies * 28, ergm.summary(nx.complete_graph(8), statistics))


@pytest.mark.parametrize("theta", [(0.25, 0.25), (0, 0.55), (0.02, 0.7), (-3, 4)])
def test_the_two_star_model_has_the_papers_fixed_points(theta):
    model = ergm.TwoStarModel(100_000, *theta)
    densities = [point.density for point in model.mean_field.fixed_points]
    np.testing.assert_allclose(densities, (1 + np.array(model.phase.roots)) / 2, atol=1e-4)
    np.testing.assert_allclose(model.mean_field.phi(densities), densities, rtol=1e-9)


@pytest.mark.parametrize(
    ("edges", "strength", "regime", "stable"),
    [
        (-1, 1, "high-temperature", [True]),
        (-2, 6.4, "low-temperature", [True, False, True]),
        (math.log(2) - 1.5, 27 / 8, "critical", None),
    ],
)
def test_regimes_of_the_edge_triangle_model(edges, strength, regime, stable):
    theory = edge_triangle(100, edges, strength).mean_field
    assert theory.regime == regime
    if stable:
        assert [point.stable for point in theory.fixed_points] == stable
    else:
        assert theory.density == pytest.approx(2 / 3, abs=1e-4)


@pytest.mark.parametrize("strength", [3, 5.8, 7])
def test_the_dominant_density_and_free_energy_match_simulation(strength):
    model = edge_triangle(100, -2, strength)
    assert ergm.sample(model, 40, rng=0).densities.mean() == pytest.approx(
        model.mean_field.density, abs=0.004
    )
    found = ergm.log_partition(model, rng=0)
    assert -3 * found.se < found.value - 100**2 * model.mean_field.free_energy < 5


def test_the_theory_says_where_it_does_not_apply():
    theory = edge_triangle(50, 1, -3).mean_field
    assert (theory.applies, theory.regime, theory.density, theory.free_energy) == (
        False,
        *[None] * 3,
    )
    assert "'triangle' has a negative coefficient" in theory.caveat
    with pytest.raises(ergm.InputError, match="isolates is not a subgraph count"):
        _ = ergm.GeneralModel(9, [Edges(), "isolates"], [0, 0]).mean_field


def test_the_two_star_diagram_is_the_curie_weiss_one():
    diagram = ergm.phase_diagram(
        ergm.TwoStarModel(10, 0.1, 0.2), x_range=(-1, 1), y_range=(-0.5, 1.5)
    )
    assert diagram.critical_points == (pytest.approx((0, 0.5), abs=1e-9),)
    assert np.abs(diagram.coexistence[:, 0]).max() < 1e-6
    assert diagram.coexistence[:, 1].min() == pytest.approx(0.5, abs=0.011)
    theta1, theta2 = np.concatenate(diagram.spinodals).T
    m = np.sqrt(1 - 1 / (2 * theta2))
    np.testing.assert_allclose(np.abs(theta1), 2 * theta2 * m - np.arctanh(m), atol=1e-7)
    assert np.isnan(diagram.density[diagram.y < 0]).all()


@pytest.mark.parametrize(
    "axes", [("edges", "triangle"), ("triangle", "edges"), ("kstar2", "triangle")]
)
def test_a_diagram_agrees_with_the_theory_at_each_point(axes):
    model = ergm.GeneralModel(50, "edges + kstar(2) + triangle", [-2.0, 0.005, 0.05])
    diagram = ergm.phase_diagram(model, *axes, resolution=12)

    def theory(x, y):
        return model.with_coefficients({**model.coefficients, axes[0]: x, axes[1]: y}).mean_field

    for row, y in enumerate(diagram.y):
        for column, x in enumerate(diagram.x):
            assert diagram.density[row, column] == pytest.approx(theory(x, y).density, abs=1e-3)
            assert diagram.wells[row, column] == len(theory(x, y).wells)
    assert len(diagram.coexistence)
    for point in diagram.coexistence:
        low, high = theory(*point).wells
        assert low.log_weight == pytest.approx(high.log_weight, abs=0.05)


def test_the_edge_triangle_critical_point_is_the_known_one():
    (point,) = ergm.phase_diagram(edge_triangle(102, -2, 1)).critical_points
    assert point == pytest.approx((math.log(2) - 1.5, 27 / 800))


def test_a_degenerate_fit_is_explained_and_placed_on_the_diagram():
    with pytest.raises(ergm.DegeneracyError, match=r"low-temperature.* 1 dominates") as caught:
        ergm.fit(nx.karate_club_graph(), "edges + triangle", rng=0)
    diagram = ergm.phase_diagram(caught.value.model)
    row, column = (
        np.abs(a - v).argmin() for a, v in zip((diagram.y, diagram.x), diagram.point[::-1])
    )
    assert (diagram.wells[row, column], round(diagram.density[row, column])) == (2, 1)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("edges", {}, "needs two subgraphs"),
        ("edges + triangle", {"y": "triangel"}, "Did you mean"),
        ("edges + triangle", {"x_range": (1, 0)}, "low, high"),
        ("edges + triangle + kstar(2)", {}, "negative coefficient"),
    ],
)
def test_impossible_diagrams_are_refused(formula, options, message):
    model = ergm.GeneralModel(20, formula, [-1, 0.1, -0.1][: formula.count("+") + 1])
    with pytest.raises(ergm.InputError, match=message):
        ergm.phase_diagram(model, **options)
