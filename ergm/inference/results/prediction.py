"""Tie probabilities under a fitted model, and how the statistics move them."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
lazy import pandas as pd

from ergm.errors import InputError, one_of
from ergm.inference.exact.case_control import case_control_design
from ergm.inference.results.wald import require_binary, wald_table, without_decays
from ergm.models.base import ERGM
from ergm.models.bound import on_space
from ergm.models.design import Design, is_affordable
from ergm.models.valued.laws import DyadLaws
from ergm.network.compact import CompactGraph, EdgeList
from ergm.network.layering import Layout
from ergm.network.network import Network
from ergm.numerics import expit
from ergm.runtime import memory, threads
from ergm.runtime.resources import Resources
from ergm.samplers.sample import sample

if TYPE_CHECKING:
    from ergm.inference.results.fit import Fit

_BYTES_PER_DYAD = 120
_VALUES_PER_CHUNK = 2**20
_LEAST_DYADS_PER_THREAD = 10_000
# Past this many dyads that depend on each other, marginal effects average over samples.
_MOST_DYADS, _LEAST_SAMPLES = 2e8, 8
# Odds up to this logarithm can be squared without overflow.
_LARGEST_LOG_ODDS = 300.0
_NOT_GIVEN = np.array([np.nan])


def predicted(
    fit: Fit, column: str, pairs: Any, conditional: bool, draws: int, resources: Resources
) -> pd.DataFrame:
    """For some dyads, the "probability" of a tie or the "expected_value"."""
    network, model, space = fit.network, fit.data_model, fit.data_model.space
    ends = _read_pairs(fit, pairs)
    dyads = ends if pairs is None else network.oriented(ends)
    states = network.among(dyads, network.edges).astype(float)
    average: Any = _average
    if network.is_valued:
        average = partial(_valued_average, is_mean := column == "expected_value")
        states *= network.values_of(dyads) if is_mean else 1
    if len(network.missing):
        states[network.among(dyads, network.missing)] = np.nan
    # A next wave and a summary have no observed ties to be given.
    is_next, is_graph = (
        network.past and not network.past.is_observed,
        fit.estimate.problem.observation.is_graph,
    )
    conditional &= is_graph and not is_next
    if conditional or model.dyad_independent:
        graphs = _surroundings(fit, draws, resources)
    else:
        graphs = fit.simulate_at_estimate(draws, **resources.options).compact_graphs

    free = np.arange(len(dyads)) if space.is_whole else np.flatnonzero(space.is_free(dyads))
    busy = min(resources.workers, 1 + len(free) * len(graphs) // _LEAST_DYADS_PER_THREAD)
    count = max(busy, len(free) * (len(model.terms) + 4) // _VALUES_PER_CHUNK)
    probabilities, errors = states.copy(), 0.0 * states
    given = states if conditional else np.full(len(states), np.nan)

    def fill(chunk: np.ndarray) -> None:
        probabilities[chunk], errors[chunk] = average(
            model, graphs, dyads.take(chunk, axis=0), given[chunk], resources
        )

    resources.progress.stage("Computing tie probabilities", count * len(graphs))
    threads.run_each(fill, np.array_split(free, count), resources.workers)
    if conditional and len(graphs) > 1:
        # These imputations never show what the dyad's own state forbids, so it is set free too.
        for row in free[_may_rule_out(model, dyads[free], given[free])]:
            wider = space.freeing_only(np.vstack([network.missing, dyads[row]]))
            freed = sample(on_space(model, wider), draws, **resources.quiet().options)
            found = average(model, freed.compact_graphs, dyads[[row]], _NOT_GIVEN, resources)
            probabilities[[row]], errors[[row]] = found
    columns = {column: probabilities, "monte_carlo_error": errors, "observed": states}
    if len(graphs) == 1:
        del columns["monte_carlo_error"]
    if network.past and is_next:
        unknown = network.among(dyads, network.past.unknown)
        probabilities[unknown] = states[unknown] = np.nan
        columns["previous"] = columns.pop("observed")
    elif not is_graph:
        del columns["observed"]
    return pd.DataFrame(columns, _index_of(network, ends), copy=False)


def _index_of(network: Network, ends: np.ndarray) -> pd.MultiIndex:
    """The labels of some dyads, after their layer if there are several."""
    levels, codes = dict[str, Any](), []
    if network.layers:
        layout = Layout(network)
        levels["layer"], codes = [x.name for x in network.layers], [layout.layers[ends[:, 0]]]
        network, ends = layout.layer(0), layout.places()[ends]
    levels["source"] = levels["target"] = pd.Index(network.labels, tupleize_cols=False)
    return pd.MultiIndex(
        [*levels.values()], [*codes, *ends.T], names=[*levels], verify_integrity=False
    )


def marginal_effects(fit: Fit, draws: int, resources: Resources) -> pd.DataFrame:
    """What `Fit.marginal_effects` returns."""
    require_binary(fit, "Marginal effects")
    problem = fit.estimate.problem
    if not (problem.observation.is_graph or problem.model.dyad_independent):
        raise InputError(
            "Marginal effects average over an observed network, and this fit has none."
        )
    model, free = on_space(problem.model, problem.observation.observed), problem.free
    graphs = _surroundings(fit, draws, resources)
    sampled = not _can_visit_all(model)
    graphs = list(graphs) * (math.ceil(_LEAST_SAMPLES / len(graphs)) if sampled else 1)
    # The mean of dp / d(log-odds) over dyads, and its gradient in the free coefficients.
    slopes, gradient = [], np.zeros(free.sum())
    for graph in graphs:
        objective = _design(model, graph, sampled, resources).objective(problem.model)
        tied, untied = expit(objective.log_odds), expit(-objective.log_odds)
        weights = objective.totals * tied * untied / fit.observations
        slopes.append(weights.sum())
        gradient += (weights * (untied - tied)) @ objective.points / len(graphs)
    slope, noise = np.mean(slopes), np.var(slopes) / max(len(slopes) - 1, 1)
    jacobian = slope * np.eye(len(gradient)) + np.outer(problem.values[free], gradient)
    covariance = fit.covariance.to_numpy()[np.ix_(free, free)]
    errors = np.full(len(free), np.nan)
    errors[free] = np.sqrt(
        np.diag(jacobian @ covariance @ jacobian.T) + noise * problem.values[free] ** 2
    )
    effects = fit.coefficients.replace([np.inf, -np.inf], np.nan).to_numpy() * slope
    named = pd.Series(effects, fit.specification.names)
    return without_decays(fit, wald_table(named, errors, fit.estimate.naive, "effect"))


def _can_visit_all(model: ERGM) -> bool:
    few = model.space.free_count <= _MOST_DYADS or model.dyad_independent
    return few and is_affordable(model.terms.independent_part, model.space)


def _design(model: ERGM, graph: CompactGraph, sampled: bool, resources: Resources) -> Design:
    """The design of `graph`: of all free dyads, or of a weighted sample."""
    terms, space, edges = model.terms, model.space, graph.edges()
    if not sampled:
        return Design.of(terms, space, edges, resources)
    space = space.fixing(edges[space.is_pinned(edges, edges)])
    return case_control_design(on_space(model, space), edges, resources.rng)


def _may_rule_out(model: ERGM, dyads: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Which of the observed dyads, in their other state, might allow further imputations."""
    network, space, (first, second) = model.network, model.space, model.support.signs
    tied, monotone = np.abs(states) > 0, model.terms.monotone_columns[second != 0].all()
    if not monotone or (first.any() and not space.dyad_independent):
        return ~np.isnan(states)
    binding = np.full(len(dyads), bool(space.rules))
    if space.upper is not None:
        most = EdgeList(network, np.concatenate([network.edges, network.missing])).degrees()
        binding |= (most > space.upper)[0, dyads[:, 0]] | (most > space.upper)[-1, dyads[:, 1]]
    return tied & (binding | (second < 0).any()) | (states == 0) & (second > 0).any()


def _surroundings(fit: Fit, draws: int, resources: Resources) -> Sequence[CompactGraph]:
    """The graphs that stand for the rest of the observed network."""
    if fit.data_model.space.has_one_size:
        raise InputError(
            "Under these constraints the rest of the network determines every dyad, so there are "
            "no conditional probabilities or marginal effects. Use "
            "tie_probabilities(conditional=False)."
        )
    if fit.data_model.dyad_independent:
        return [EdgeList(fit.network, fit.network.edges)]
    return fit.estimate.problem.observation.draws(fit.data_model, draws, resources)


def _read_pairs(fit: Fit, pairs: Any) -> np.ndarray:
    """Rows of node numbers, with the ends in the order given."""
    network = fit.network
    if pairs is None:
        return _all_dyads(network)
    if isinstance(pairs, str):
        one_of(pairs, "pairs, as a word,", ["missing"])
        return network.missing
    try:
        pairs = list(pairs.edges() if hasattr(pairs, "adj") else pairs)
        if any(isinstance(pair, str) for pair in pairs):
            raise TypeError("a label, not a pair")
        pairs = _in_layers(network, pairs) if network.layers else pairs
        dyads = network.dyads(pairs)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError("pairs must list pairs of node labels, as in [(u, v)].") from error
    kept = dyads[:, 0] == [network.number(u) for u, _ in pairs]
    return np.where(kept[:, None], dyads, dyads[:, ::-1])


def _in_layers(network: Network, given: list[Any]) -> list[tuple[Any, Any]]:
    """The dyad of each (layer, u, v), and those in all layers of each (u, v)."""
    layout, names = Layout(network), [layer.name for layer in network.layers]
    nodes, pairs = layout.layer(0), []
    copies = [np.flatnonzero(layout.layers == k) for k in range(len(names))]
    for *named, u, v in given:
        for name in [one_of(str(*named), "A layer", names)] if named else names:
            ends = copies[names.index(name)][[nodes.number(u), nodes.number(v)]]
            pairs += network.labelled(ends[None])
    return pairs


def _all_dyads(network: Network) -> np.ndarray:
    """The dyads within each network, in the order of the nodes."""
    sizes = np.array(network.blocks)
    count = min(network.dyad_count, int(sizes @ sizes))
    memory.require(
        float(count) * _BYTES_PER_DYAD,
        f"The probabilities of {count:,} dyads",
        "Pass the pairs that you need.",
    )
    parts = []
    for nodes in np.split(np.arange(network.n, dtype=np.int32), np.cumsum(sizes)[:-1]):
        tails = heads = nodes
        if network.modes is not None:
            tails, heads = (nodes[network.modes[nodes] == mode] for mode in (0, 1))
        grid = np.broadcast_arrays(tails[:, None], heads)
        wanted = grid[0] < grid[1] if network.kind == "undirected" else grid[0] != grid[1]
        parts.append([end[wanted] for end in grid])
    dyads = np.concatenate(parts, axis=1).T
    return dyads[(network.oriented(dyads) == dyads).all(axis=1)] if network.is_mixed else dyads


def _average(
    model: ERGM,
    graphs: Sequence[CompactGraph],
    dyads: np.ndarray,
    given: np.ndarray,
    resources: Resources,
) -> tuple[np.ndarray, np.ndarray]:
    """Tie probabilities over `graphs`, and their Monte Carlo errors.

    Where `given` is NaN, a dyad varied with the graphs, and its probabilities are averaged.
    Elsewhere the graphs were drawn knowing its state. Averaging the odds against that state
    takes the knowledge out again.
    """
    if len(graphs) == 1:
        resources.progress.advance()
        return expit(_log_odds(model, graphs[0], dyads)), np.zeros(len(dyads))
    known, tied = ~np.isnan(given), given == 1
    mean, squares = np.zeros(len(dyads)), np.zeros(len(dyads))
    for count, graph in enumerate(graphs, 1):
        threads.check_stop()
        log_odds = _log_odds(model, graph, dyads)
        against = np.minimum(np.where(tied, -log_odds, log_odds), _LARGEST_LOG_ODDS)
        gaps = np.where(known, np.exp(against), expit(log_odds)) - mean
        mean += gaps / count
        squares += gaps**2 * (count - 1) / count
        resources.progress.advance()
    error = np.sqrt(squares / len(graphs) / max(len(graphs) - 1, 1))
    from_odds = np.where(tied, 1, mean) / (1 + mean)
    return np.where(known, from_odds, mean), np.where(known, error / (1 + mean) ** 2, error)


def _valued_average(
    is_mean: bool,
    model: ERGM,
    graphs: Sequence[CompactGraph],
    dyads: np.ndarray,
    given: np.ndarray,
    resources: Resources,
) -> tuple[np.ndarray, np.ndarray]:
    """As `_average`, or mean values. A graph that was drawn knowing a dyad's value counts inversely
    to the probability that it gives that value."""
    # Sums of the weights, of their squares, and of those times the first two powers of the result.
    sums, shift = np.zeros((2, 3, len(dyads))), None
    for graph in graphs:
        law = DyadLaws(model.terms, graph).at(model.parameters, model.support).describe(dyads)
        found = law.means if is_mean else expit(law.log_odds)
        logs = np.where(np.isnan(given), 0, -law.log_probabilities)
        shift = (logs, found) if shift is None else shift
        weights, gaps = np.exp((logs - shift[0]).clip(max=_LARGEST_LOG_ODDS)), found - shift[1]
        sums += np.array([weights, weights**2])[:, None] * [np.ones(len(gaps)), gaps, gaps**2]
        resources.progress.advance()
    assert shift is not None
    mean = sums[0, 1] / sums[0, 0]
    squares = sums[1, 2] - 2 * mean * sums[1, 1] + mean**2 * sums[1, 0]
    return shift[1] + mean, np.sqrt(squares.clip(0)) / sums[0, 0]


def _log_odds(model: ERGM, graph: CompactGraph, dyads: np.ndarray) -> np.ndarray:
    """The log-odds of each free dyad given the rest of `graph`; infinite if it cannot change."""
    space, edges = model.space, graph.edges()
    log_odds = model.log_odds(model.terms.change_statistics(edges, dyads))
    if space.dyad_independent:
        return log_odds
    present = model.network.among(dyads, edges)
    return np.where(space.is_pinned(edges, dyads), np.where(present, np.inf, -np.inf), log_odds)
