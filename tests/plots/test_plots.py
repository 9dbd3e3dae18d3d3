"""The plots put the right numbers in the right places."""

import sys

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest

import ergm
from ergm import plots

plt.switch_backend("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def club_fit():
    return ergm.fit(nx.karate_club_graph(), "edges + nodematch('club')")


def legend_of(ax):
    legend = ax.get_legend() or ax.figure.legends[0]
    return [text.get_text() for text in legend.get_texts()]


def histogram_means(ax):
    steps = [patch.get_data() for patch in ax.patches]
    return [(s.values * np.diff(s.edges)) @ (s.edges[1:] + s.edges[:-1]) / 2 for s in steps]


@pytest.mark.parametrize(
    ("theta", "lines"),
    [((0.25, 0.25), [0.7185]), ((0, 0.55), [0.2485, 0.7515]), ((0.02, 0.7), [0.9133, 0.0995])],
)
def test_degrees_mark_the_two_star_limits(theta, lines):
    draws = ergm.sample(ergm.TwoStarModel(60, *theta), 4, rng=1)
    ax = plots.degrees(draws, 2)
    assert [line.get_xdata()[0] for line in ax.lines] == pytest.approx(lines, abs=1e-4)
    assert histogram_means(ax) == pytest.approx([draws.densities[2]], abs=0.01)


def test_degrees_mark_the_mean_field_only_where_it_applies():
    plain = ergm.sample(ergm.GeneralModel(20, "edges", [-1.0]), 5, rng=1)
    assert plots.degrees(plain).lines[0].get_xdata()[0] == pytest.approx(0.268941, abs=1e-6)
    repelling = ergm.sample(ergm.GeneralModel(5, "edges + triangle", [0, -1.0]), 5, rng=1)
    assert not plots.degrees(repelling).lines


@pytest.mark.parametrize(
    ("graph", "legend"),
    [
        (nx.davis_southern_women_graph(), ["First mode", "Second mode"]),
        (nx.gn_graph(12, seed=1), ["Out-degree", "In-degree"]),
    ],
)
def test_each_side_is_scaled_by_its_largest_possible_degree(graph, legend):
    draws = ergm.fit(graph, "edges").simulate(20, rng=1)
    ax = plots.degrees(draws)
    assert legend_of(ax) == legend
    assert histogram_means(ax) == pytest.approx([draws.densities.mean()] * 2)


def test_traces_of_draws_follow_each_chain(club_fit):
    draws = club_fit.simulate(7, rng=1)
    (ax,) = plots.traces(draws, "nodematch.club")
    drawn = [list(line.get_ydata()) for line in ax.lines]
    values = draws.statistics["nodematch.club"].tolist()
    assert drawn == [values[:4], values[4:]]


def test_traces_of_a_fit_surround_the_observed_values():
    fit = ergm.fit(nx.gnp_random_graph(12, 0.3, seed=1, directed=True), "edges + mutual", rng=1)
    for ax, observed in zip(plots.traces(fit), ergm.summary(fit.network, "edges + mutual")):
        assert ax.lines[-1].get_ydata()[0] == observed
        assert ax.lines[0].get_ydata().mean() == pytest.approx(observed, abs=1)


def test_gof_draws_the_envelope_and_marks_what_lies_outside(club_fit):
    result = club_fit.gof(rng=1)
    axes = plots.gof(result)
    table, ax = result["degree"], axes[0]
    assert len(axes) == 5
    assert [bar.get_y() for bar in ax.patches] == table.lower.tolist()
    assert [bar.get_y() + bar.get_height() for bar in ax.patches] == table.upper.tolist()
    (marked,) = (line for line in ax.lines if line.get_marker() == "D")
    assert list(marked.get_xdata()) == list(table.index[table.p_value < 0.05])
    assert 17 in marked.get_xdata()
    triangles = result.simulated("triadcensus").iloc[:, -1]
    (marked,) = (line for line in axes[3].lines if line.get_marker() == "D")
    assert marked.get_ydata()[-1] == pytest.approx((45 - triangles.mean()) / triangles.std())


def test_coefficients_show_their_intervals_on_the_given_axes(club_fit):
    _, given = plt.subplots()
    assert plots.coefficients(club_fit, level=0.9, ax=given) is given
    ends = [segment[:, 0] for segment in given.collections[0].get_segments()]
    assert np.array(ends) == pytest.approx(club_fit.conf_int(0.9).to_numpy())


def test_fixed_infinite_and_naive_coefficients_are_labelled():
    formula = "edges + triangle + offset(kstar(2))"
    ax = plots.coefficients(ergm.fit(nx.path_graph(12), formula, offsets=[-0.3], method="mple"))
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert labels == ["edges", "triangle (−∞)", "offset(kstar2) (fixed)"]
    assert len(ax.collections[0].get_segments()) == 1
    assert "naive" in ax.get_xlabel()


def test_phase_diagram_of_the_two_star_model():
    diagram = ergm.phase_diagram(ergm.TwoStarModel(99, 0.25, 0.3), y_range=(-0.5, 1), resolution=31)
    ax = plots.phase_diagram(diagram)
    lines = {line.get_label(): line.get_xydata() for line in ax.lines}
    assert lines["This model"].tolist() == [[0.25, 0.3]]
    assert lines["Critical point"].tolist() == [[0, 0.5]]
    assert len(lines["Coexistence"]) == len(diagram.coexistence)
    assert lines["Coexistence"][:, 0] == pytest.approx(0, abs=1e-6)
    assert {"Spinodals", "Theory does not apply"} < set(legend_of(ax))


def test_networks_draw_every_node_and_edge(club_fit):
    axes = plots.networks(club_fit, 2, color="club", rng=1)
    for ax in axes:
        edges, nodes = ax.collections
        assert ax.get_title().endswith(f": {len(edges.get_segments())} edges")
        assert np.unique(nodes.get_facecolors(), axis=0, return_counts=True)[1].tolist() == [17, 17]
    assert axes[0].get_title() == "Observed: 78 edges"
    assert legend_of(axes[0]) == ["Mr. Hi", "Officer"]


def test_dollar_signs_in_labels_are_not_mathematics():
    graph = nx.cycle_graph(8, create_using=nx.DiGraph)
    # As mathematics, this would fail to parse.
    nx.set_node_attributes(graph, {k: r"$\no^^$" if k < 4 else "$" for k in graph}, "$a$")
    fit = ergm.fit(graph, "edges + nodeofactor('$a$')")
    for axes in (
        [plots.coefficients(fit)],
        plots.traces(fit.simulate(4, rng=1)),
        plots.gof(fit.gof("model", draws=5, rng=1)),
        plots.networks(fit, 1, color="$a$", rng=1),
    ):
        axes[0].figure.canvas.draw()
    assert legend_of(axes[0]) == [r"\$", r"\$\no^^\$"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (plots.degrees, "takes the result of ergm.sample"),
        (plots.gof, r"takes the result of fit.gof\(\)"),
        (plots.traces, "has no chains"),
        (lambda fit: plots.phase_diagram(fit.model), "ergm.phase_diagram"),
        (lambda fit: plots.degrees(fit.simulate(2), 2), "no draw 2"),
        (lambda fit: plots.networks(fit, color="Club"), "Did you mean 'club'"),
        (lambda fit: plots.networks(fit, axes=plt.subplots()[1]), "needs 4"),
        (lambda fit: plots.networks(ergm.fit(nx.path_graph(2001), "edges")), "limits are 2,000"),
    ],
)
def test_refusals(club_fit, call, message):
    with pytest.raises(ergm.InputError, match=message):
        call(club_fit)


def test_missing_matplotlib_is_explained(club_fit, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ergm.ErgmError, match="pip install matplotlib"):
        plots.coefficients(club_fit)
