"""Log-likelihoods, by a path to a dyad-independent model whose Z is known, or to another fit."""

import math
from typing import Any

import attrs
import numpy as np

from ergm.errors import ConvergenceError
from ergm.inference.observation import Observation
from ergm.inference.problem import Estimate, Problem
from ergm.inference.two_star.integral import two_star_log_partition
from ergm.models.bound import BoundModel, at_parameters
from ergm.models.two_star.model import as_two_star
from ergm.network.compact import CompactGraph
from ergm.numerics import LogValue
from ergm.runtime.resources import Resources
from ergm.samplers.partition.path import Precision, log_ratio
from ergm.samplers.partition.reference import independent_log_partition, reference_for
from ergm.samplers.running.persistent import PersistentChains
from ergm.statistics.terms import Terms

#: The error aimed at in a difference of log-likelihoods, unless that is in the hundreds.
DIFFERENCE_ERROR = 0.15
_FOR_DIFFERENCES = Precision((0, 3, 25, 250), (0.05, 0.13, 0.13, 1.3), math.inf, most_work=5e8)


def log_likelihood(
    problem: Problem, chains: PersistentChains, error: float | None = None
) -> LogValue:
    """The log-likelihood at the problem's values, to this `error` if one is given.

    `chains` range over all graphs. Where constraints hide their number, the result is relative to
    the uniform law.
    """
    observation, resources, model = problem.observation, chains.resources, _model_of(problem)
    graph = observation.graph(model, resources)
    reference, value = reference_for(model, observation.observed, graph, resources)
    whole = two_star_log_partition(model, resources, error and error / 2)
    if whole is not None:
        independent = at_parameters(model, reference)
        shift = (model.weights - independent.weights) @ model.terms.evaluate(graph)
        shift += independent_log_partition(independent, resources)
        whole = attrs.evolve(whole, value=whole.value - shift)
    gain = _gain(model, reference, observation, graph, chains, Precision.of(error), whole)
    return LogValue(float(value + gain.value), gain.se)


def log_likelihood_of(estimate: Estimate, resources: Resources, error: float | None) -> LogValue:
    """The log-likelihood of an estimate whose chains are gone."""
    found = log_likelihood(estimate.problem, _chains_for(estimate, resources), error)
    return of_data(estimate.problem, found)


def of_data(problem: Problem, likelihood: LogValue) -> LogValue:
    """The log-likelihood of the data, from that of a network which may only stand for them."""
    gain = problem.model.weights @ problem.observation.gap(problem.model)
    return LogValue(likelihood.value + float(gain), likelihood.se)


def likelihood_difference(
    first: Estimate, second: Estimate, resources: Resources
) -> LogValue | None:
    """The second log-likelihood less the first, for the same data, by a path between the two.

    It is None where no such path serves.
    """
    models = [_model_of(each.problem) for each in (first, second)]
    # Chains on the path would stay in one phase.
    if first.degeneracy or second.degeneracy or any(map(_may_have_two_wells, models)):
        return None
    terms, parameters = _on_common_terms(models)
    # A path can lead up to infinite coefficients, but not set out from them.
    for sign in 1, -1:
        (start, end), estimate = parameters[::sign], (first, second)[sign > 0]
        if (start == end)[np.isinf(start)].all():
            model, observation = BoundModel(terms, models[0].space, end), first.problem.observation
            graph = observation.graph(model, resources)
            try:
                chains = _chains_for(estimate, resources)
                gain = _gain(model, start, observation, graph, chains, _FOR_DIFFERENCES)
            except ConvergenceError:
                return None
            return LogValue(sign * gain.value, gain.se)
    return None


def _model_of(problem: Problem) -> BoundModel:
    terms = problem.specification.terms_at(problem.values)
    return BoundModel(terms, problem.space, problem.model.parameters[: len(terms)])


def _may_have_two_wells(model: BoundModel) -> bool:
    return (two_star := as_two_star(model)) is not None and len(two_star.phase.roots) > 1


def _chains_for(estimate: Estimate, resources: Resources) -> PersistentChains:
    chains = PersistentChains(estimate.problem.space, resources)
    chains.time = estimate.autocorrelation_time or chains.time
    return chains


def _on_common_terms(models: list[BoundModel]) -> tuple[Terms, np.ndarray]:
    """The terms of all models, each once, and a row of their coefficients for each model."""
    found: dict[Any, tuple[Any, Any, np.ndarray]] = {}
    for row, model in enumerate(models):
        for statistic, part, place in zip(model.statistics, model.terms.parts, model.terms.slices):
            zeros = np.zeros((len(models), len(part.names)))
            found.setdefault(part.identity, (statistic, part, zeros))[2][row] += model.parameters[
                place
            ]
    statistics, parts, blocks = zip(*found.values())
    return Terms(statistics, models[0].network, parts), np.hstack(blocks)


def _gain(
    model: BoundModel,
    reference: np.ndarray,
    observation: Observation,
    graph: CompactGraph,
    chains: PersistentChains,
    precision: Precision,
    whole: LogValue | None = None,
) -> LogValue:
    """The log-likelihood of `model` less that at `reference`. `graph` matches the data.

    `whole` is the `log_ratio` over all graphs, if that is known.
    """
    origin, matching = model.terms.evaluate(graph), LogValue(0.0)
    if not observation.gives_statistics:
        (completing := observation.chains(chains.resources)).restart([graph])
        matching = log_ratio(model, reference, origin, completing, precision.scaled(0.5))
        precision = precision.scaled(0.85)
    whole = whole or log_ratio(model, reference, origin, chains, precision)
    return LogValue(matching.value - whole.value, math.hypot(whole.se, matching.se))
