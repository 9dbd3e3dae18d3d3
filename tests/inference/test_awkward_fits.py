"""Inputs on which a fit could give a confident wrong number."""

import networkx as nx
import numpy as np
import pytest
import reference

import ergm
from ergm.constraints import FreeDyads

KARATE = nx.karate_club_graph()


def path_and_isolate():
    graph = nx.path_graph(4)
    graph.add_node(4)
    return graph


def with_covariate(scale=1.0, shift=0.0):
    ties = "12 13 23 34 45 56 46 67 78 28 89 15"
    graph = nx.Graph()
    for node, x in enumerate([3, 1, 4, 1, 5, 9, 2, 6, 5, 3], 1):
        graph.add_node(node, x=x * scale + shift)
    graph.add_edges_from((int(u), int(v)) for u, v in ties.split())
    return graph


def two_groups(size):
    graph = nx.disjoint_union(nx.path_graph(size), nx.path_graph(size))
    nx.set_node_attributes(graph, {node: node // size for node in graph}, "group")
    return graph


@pytest.mark.parametrize("scale", [1, 1e-9, 1e12])
def test_a_covariate_fits_alike_in_any_units(scale):
    fit = ergm.fit(with_covariate(scale), "edges + nodecov('x')")
    np.testing.assert_allclose(fit.coefficients * [1, scale], [-1.22993, 0.027767], rtol=2e-5)
    np.testing.assert_allclose(fit.standard_errors * [1, scale], [0.91486, 0.10730], rtol=1e-4)
    assert fit.log_likelihood == pytest.approx(-26.0628, abs=1e-4)


def test_a_covariate_fits_alike_from_any_origin():
    fit = ergm.fit(with_covariate(shift=1e8), "edges + nodecov('x')")
    assert fit.coefficients["nodecov.x"] == pytest.approx(0.027767, rel=1e-4)


@pytest.mark.parametrize("scale", [1e-9, 1e12])
def test_a_monte_carlo_fit_is_alike_in_any_units(scale):
    plain, scaled = (
        ergm.fit(with_covariate(s), "edges + nodecov('x') + triangle", rng=1) for s in (1, scale)
    )
    gaps = (scaled.coefficients * [1, scale, 1] - plain.coefficients) / plain.standard_errors
    assert gaps.abs().max() < 0.15
    np.testing.assert_allclose(scaled.standard_errors * [1, scale, 1], plain.standard_errors, 0.15)


def test_the_mle_does_not_need_a_finite_mple():
    graph = nx.Graph([(0, 1), (1, 2), (0, 2), (3, 4)])
    fit = ergm.fit(graph, "edges + triangle")
    np.testing.assert_allclose(fit.coefficients, [-0.7758, 0.6579], atol=1e-4)
    assert fit.log_likelihood == pytest.approx(-6.6001, abs=1e-4)
    with pytest.raises(ergm.NoEstimateError, match="use method='mle'"):
        ergm.fit(graph, "edges + triangle", method="mple")


def test_the_monte_carlo_mle_does_not_need_a_finite_mple():
    graph = nx.disjoint_union_all([nx.complete_graph(size) for size in (3, 3, 2, 2, 2, 1, 1)])
    formula = "edges + gwesp(0, fixed=TRUE)"
    with pytest.raises(ergm.NoEstimateError):
        ergm.fit(graph, formula, method="mple")
    draws = ergm.fit(graph, formula, rng=0).simulate(4000, keep="statistics", rng=0).statistics
    assert ((draws.mean() - [9, 6]).abs() < 0.15 * draws.std()).all()


def test_a_statistic_at_its_boundary_is_infinite_with_the_reason():
    fit = ergm.fit(path_and_isolate(), "edges + triangle")
    assert fit.coefficients.tolist() == [pytest.approx(-0.5059, abs=1e-4), -np.inf]
    assert fit.log_likelihood == pytest.approx(-5.7975, abs=1e-4)
    assert np.isnan(fit.standard_errors["triangle"])
    assert "triangle is 0 in the observed network, as small as it can be" in fit.notes[0]


@pytest.mark.parametrize(
    "graph",
    [nx.petersen_graph(), nx.cycle_graph(30), nx.from_edgelist(zip(range(9), range(9, 18)))],
)
def test_a_boundary_is_found_without_enumeration(graph):
    fit = ergm.fit(graph, "edges + triangle", rng=0)
    draws = fit.simulate(2000, keep="statistics", rng=0).statistics
    assert fit.coefficients["triangle"] == -np.inf
    assert (draws["triangle"] == 0).all()
    assert abs(draws["edges"].mean() - graph.size()) < 0.15 * draws["edges"].std()


@pytest.mark.parametrize("formula", ["edges", "edges + triangle", "edges + kstar(2)"])
@pytest.mark.parametrize("n", [5, 20])
@pytest.mark.parametrize(
    ("make", "limit"), [(nx.empty_graph, -np.inf), (nx.complete_graph, np.inf)]
)
def test_empty_and_complete_graphs_have_infinite_coefficients(make, limit, n, formula):
    fit = ergm.fit(make(n), formula, rng=0)
    assert (fit.coefficients == limit).all()
    assert fit.standard_errors.isna().all()
    assert fit.log_likelihood == pytest.approx(0, abs=1e-9)
    assert "as it can be" in fit.notes[0]


@pytest.mark.parametrize(
    ("size", "more"), [(3, ""), (3, " + kstar(2)"), (12, " + gwdegree(1, TRUE)")]
)
def test_separation_names_both_terms(size, more):
    graph = two_groups(size)
    graph.add_edges_from([(0, 2), (0, 5), (0, 7)] if size > 3 else [])
    with pytest.raises(ergm.NoEstimateError, match=r"No finite.*nodematch\.group.* - .*edges"):
        ergm.fit(graph, "edges + nodematch('group')" + more, rng=0)


@pytest.mark.parametrize(
    ("formula", "relation"),
    [
        ("edges + density", "edges - 561 × density"),
        ("edges + nodefactor('club', levels=TRUE)", "2 × edges - nodefactor.club.Mr. Hi - node"),
        ("edges + kstar(2) + twopath", "kstar2 - twopath"),
        ("edges + gwesp(0.5, fixed=TRUE) + kstar(1)", "2 × edges - kstar1"),
    ],
)
def test_collinear_terms_are_refused_with_their_relation(formula, relation):
    with pytest.raises(ergm.NoEstimateError, match=f"{relation}.*collinear"):
        ergm.fit(KARATE, formula, rng=0)


@pytest.mark.parametrize(
    ("formula", "constraints", "term"),
    [("edges + triangle", "edges", "edges"), ("kstar(2) + triangle", "degrees", "kstar2")],
)
def test_a_term_that_the_constraints_fix_is_not_estimable(formula, constraints, term):
    fit = ergm.fit(KARATE, formula, constraints=constraints, rng=0)
    assert fit.coefficients.isna().tolist() == [True, False]
    assert fit.notes[0].startswith(f"'{term}' is not estimable") and "constraints" in fit.notes[0]


def test_an_offset_is_fixed_and_costs_no_degree_of_freedom():
    fit = ergm.fit(path_and_isolate(), "edges + offset(edges)", offsets=[2])
    np.testing.assert_allclose(fit.coefficients, [-2.8473, 2], atol=1e-4)
    assert fit.log_likelihood == pytest.approx(-6.1086, abs=1e-4)
    assert (fit.degrees_of_freedom, fit.aic) == (1, pytest.approx(14.2173, abs=1e-3))


def test_a_model_of_offsets_alone_has_a_log_likelihood():
    formula, graph = "offset(edges) + offset(triangle)", nx.florentine_families_graph()
    fit = ergm.fit(graph, formula, offsets={"edges": -1.5, "triangle": 0.0}, rng=0)
    assert fit.log_likelihood == pytest.approx(-1.5 * 20 - 105 * np.log1p(np.exp(-1.5)), abs=0.1)


def test_a_huge_sparse_network_needs_no_pass_over_its_dyads():
    graph = nx.empty_graph(70_000)
    graph.add_edges_from([(0, 1), (2, 3)])
    assert ergm.fit(graph, "edges").coefficients["edges"] == pytest.approx(-20.9262, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["karate", "faux.mesa.high"])
def test_degeneracy_is_named_with_evidence_and_a_better_term(name, seed):
    graph = KARATE if name == "karate" else reference.network(name)
    with pytest.raises(ergm.DegeneracyError, match=r"degenerate.*triangle = .*Try gwesp"):
        ergm.fit(graph, "edges + triangle", rng=seed)


def test_an_estimate_that_holds_only_while_chains_are_trapped_is_refused():
    graph = nx.gnm_random_graph(150, 300, seed=0)
    graph.add_edges_from(
        edge for k in range(0, 45, 3) for edge in nx.cycle_graph(range(k, k + 3)).edges
    )
    with pytest.raises(ergm.DegeneracyError, match=r"trapped.*Try gwesp"):
        ergm.fit(graph, "edges + triangle", rng=0)


def test_ignored_weights_are_reported():
    assert "ties are binary" in ergm.fit(KARATE, "edges").notes[0]
    assert ergm.fit(nx.path_graph(4), "edges").notes == ()


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (nx.empty_graph(1), {}, "nothing to fit"),
        (KARATE, {"constraints": FreeDyads([])}, "nothing to fit"),
        (KARATE, {"method": "MLE "}, "Did you mean 'mle'"),
        (KARATE, {"offsets": [1]}, "no term is marked"),
        (KARATE, {"statistics": "offset(edges)"}, "as offsets="),
        (KARATE, {"statistics": "offset(edges)", "offsets": [1, 2]}, "needs 1 offsets"),
        (
            KARATE,
            {"statistics": "edges + offset(triangle)", "offsets": [-np.inf]},
            "probability zero",
        ),
        (KARATE, {"statistics": "triangle", "constraints": "edges", "method": "mple"}, "alone"),
        (KARATE, {"sandwich": True}, "method='mple'"),
        ([(0, 1), (1, 2)], {}, r"nx.Graph\(edges\)"),
        ([KARATE, nx.DiGraph(KARATE)], {}, "of one kind"),
    ],
)
def test_bad_requests_are_refused(graph, options, message):
    with pytest.raises(ergm.InputError, match=message):
        ergm.fit(graph, **{"statistics": "edges"} | options)


def test_a_count_that_no_single_change_raises_is_not_taken_for_a_maximum():
    with pytest.raises(ergm.NoEstimateError, match="use method='mle'"):
        ergm.fit(KARATE, "edges + esp(10)", method="mple", rng=0)


def few_triangles(n, seed):
    """A sparse graph in which one tie has two shared partners, and some have one."""
    graph = nx.gnm_random_graph(n, n, seed=seed)
    for first in range(0, 12, 3):
        nx.add_cycle(graph, range(first, first + 3))
    graph.add_edges_from([(0, 12), (1, 12)])
    return graph


def test_a_decay_that_the_data_hardly_determine_is_held_and_the_rest_estimated():
    graph = few_triangles(100, 1)
    fit = ergm.fit(graph, "edges + gwesp", rng=0)
    decay = fit.coefficients["gwesp.decay"]
    assert f"gwesp.decay is hardly determined, and is held at {decay:g}" in fit.notes[0]
    fixed = ergm.fit(graph, f"edges + gwesp({decay}, fixed=TRUE)", rng=1)
    gaps = fit.coefficients.to_numpy()[:2] - fixed.coefficients.to_numpy()
    assert (np.abs(gaps) < 0.15 * fixed.standard_errors).all()
    assert fit.standard_errors[:2].to_numpy() == pytest.approx(fixed.standard_errors, rel=0.15)
    for other in 0, 0.25:
        rival = ergm.fit(graph, f"edges + gwesp({other}, fixed=TRUE)", rng=1)
        assert rival.log_likelihood < fit.log_likelihood + 1.92


def test_a_decay_is_not_drawn_to_zero_by_a_weight_of_the_wrong_sign():
    """The likelihood has a low peak at decay 0, and rises with the decay until it degenerates."""
    with pytest.raises(ergm.ConvergenceError) as caught:
        ergm.fit(KARATE, "edges + gwdegree", rng=0)
    assert caught.value.history["gwdegree.decay"].min() >= 0.5


def test_a_few_draws_from_a_sound_fit_raise_no_alarm():
    fit = ergm.fit(KARATE, "edges + nodematch('club') + gwesp(0.5, fixed=TRUE)", rng=0)
    sizes = [fit.simulate(3, rng=seed).statistics["edges"].mean() for seed in range(60)]
    assert np.mean(sizes) == pytest.approx(78, abs=4)
