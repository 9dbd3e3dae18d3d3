"""A fit's coefficients, carried to another network."""

import math
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ergm.errors import ConvergenceError, InputError, listing
from ergm.inference.exact.extremes import rare_changes
from ergm.inference.observation import observation_of
from ergm.inference.problem import Problem
from ergm.models.general import GeneralModel
from ergm.models.pooling import specification_for
from ergm.models.temporal import wave_after
from ergm.network.convert import as_network, several
from ergm.network.joining import SeparateNetworks, with_levels_of
from ergm.network.network import Network
from ergm.runtime.resources import Resources
from ergm.samplers.sample import sample
from ergm.statistics import Edges, NonZero
from ergm.statistics.response import Response

if TYPE_CHECKING:
    from ergm.inference.results.fit import Fit

_DRAWS, _MOST_ROUNDS = 100, 20


def predicted_network(fit: Fit) -> Network | None:
    """For a fit to a series, the wave after the last."""
    return fit.network.past.following if fit.network.past else None


def _in_time(fit: Fit, graph: Any) -> Network:
    """A series as it is; or the wave after one graph, at the time after the fit's last wave."""
    if several(graph):
        raise InputError("A model over time goes on from one graph. For waves, pass a NetSeries.")
    if (network := as_network(graph)).past is not None:
        return network
    own, network = predicted_network(fit) or fit.network, wave_after(network)
    assert own.past is not None and network.past is not None
    same_nodes = own.past.same_nodes and list(network.labels) == list(own.labels)
    past = attrs.evolve(
        network.past, variables=own.past.variables, fitted=own.past.fitted, same_nodes=same_nodes
    )
    return attrs.evolve(with_levels_of(own, network), past=past)


def carried[Result: Fit](fit: Result, network: Any) -> Result:
    """The fit as if it had been made on this network, or on a list of them."""
    if network is None:
        return fit
    if fit.taper:
        way_out = "Leave out network=."
        if fit.network.past:
            way_out = "For the next wave, fit without a taper."
        raise InputError(f"A tapered fit is centred on its own network. {way_out}")
    old, problem = fit.specification, fit.estimate.problem
    constraints = [each for each in old.constraints if not isinstance(each, SeparateNetworks)]
    network = _in_time(fit, network) if old.network.past else network
    ties, fitted = Response.like(old.network), None if old.network.past else old.network
    new = specification_for(network, old.statistics, constraints, ties, fitted)
    if new.network.kind != old.network.kind:
        raise InputError(
            f"The fit is of a {old.network.kind} network, and this is {new.network.kind}."
        )
    if new.network.layers != old.network.layers:
        known = listing(layer.name for layer in old.network.layers) or "none"
        raise InputError(
            f"The fit's layers are {known}. Give the network the same, in that order and with the "
            "same directions."
        )
    if new.names != old.names:
        raise InputError(
            f"The two networks give the model different coefficients: only one has "
            f"{listing(sorted({*new.names} ^ {*old.names}))}. Give both the same levels."
        )
    _require_informed(problem, new)
    moved = attrs.evolve(problem, specification=new, observation=observation_of(new.space))
    moved = problem.observation.resized(moved)
    # What the fit measured of its chains does not hold there.
    estimate = attrs.evolve(fit.estimate, problem=moved, autocorrelation_time=None)
    return attrs.evolve(fit, estimate=estimate)


def _require_informed(problem: Problem, new: Any) -> None:
    if not problem.uninformed or not problem.space.dyad_independent:
        return
    columns = np.delete(np.isin(np.arange(len(new.names)), [*problem.uninformed]), [*new.decays])
    rows = rare_changes(GeneralModel.of(new, problem.values), columns, np.random.default_rng(0))
    if names := np.array(new.terms.names)[columns & rows.any(axis=0)].tolist():
        raise InputError(
            f"{listing(names)} could not be estimated, but would matter on this network. Fit a "
            "model without it, or fix its coefficient with offset()."
        )


def with_mean_degree[Result: Fit](fit: Result, original: Fit, resources: Resources) -> Result:
    """A `carried` fit whose `edges` is shifted, until draws have the mean degree of the original's.

    The first guess keeps the mean degree of rare, independent ties.
    """
    specification, problem = fit.specification, fit.estimate.problem
    places = [
        p.start
        for p, x in zip(specification.places, specification.statistics)
        if x in (Edges(), NonZero())
    ]
    if not places or problem.space.has_one_size:
        raise InputError(
            "keep_mean_degree needs an edges or nonzero term, and a free number of edges."
        )
    values, growth = problem.values.copy(), fit.network.n / original.network.n
    target = growth * _expected_edges(original, resources) + 1e-3
    values[places[0]] -= math.log(
        problem.space.free_count / original.data_model.space.free_count / growth
    )
    low, high = -math.inf, math.inf
    for _ in range(_MOST_ROUNDS):
        counts = _edge_counts(GeneralModel.of(specification, values.copy()), resources)
        mean, tried = counts.mean() + 1e-3, values[places[0]]
        low, high = (tried, high) if mean < target else (low, tried)
        # Newton's step for the log of the mean; under clustering it can overshoot.
        aim = tried + np.clip(math.log(target / mean) * mean / (counts.var() + 1e-3), -1, 1)
        values[places[0]] = aim if low <= aim <= high else (low + high) / 2
        if abs(mean - target) <= max(0.5 * counts.std(), 0.002 * target):
            shifted = attrs.evolve(problem, values=values)
            return attrs.evolve(fit, estimate=attrs.evolve(fit.estimate, problem=shifted))
    raise ConvergenceError(
        f"No coefficient of edges gives {target:,.0f} edges on this network: the last gave "
        f"{counts.mean():,.0f}. Its constraints or its phases may rule that out. Leave out "
        "keep_mean_degree."
    )


def _expected_edges(fit: Fit, resources: Resources) -> float:
    if (data := fit.estimate.problem.observation).gives_statistics and data.is_graph:
        return len(fit.network.edges)
    return _edge_counts(fit.data_model, resources).mean()


def _edge_counts(model: Any, resources: Resources) -> np.ndarray:
    draws = sample(model, _DRAWS, keep="statistics", **resources.options)
    return draws.batch.edge_counts
