"""The dyad-independent model from which a path sets out."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from ergm.errors import ConvergenceError
from ergm.models.base import ERGM
from ergm.models.bound import BoundModel, at_parameters, on_space, with_terms
from ergm.models.design import (
    SMALL_DESIGN,
    AnyDesign,
    Design,
    design_of,
    has_few_classes,
    is_affordable,
    sample_of_dyads,
    stored_bytes,
)
from ergm.models.dyad_sums import DyadSums
from ergm.models.objective import Logistic
from ergm.models.valued.design import ValuedDesign, distinct_dyads
from ergm.models.valued.existence import lawless
from ergm.network.compact import CompactGraph, EdgeList
from ergm.network.network import no_edges
from ergm.network.references import LARGEST_VALUE
from ergm.network.space import SampleSpace
from ergm.numerics import expit
from ergm.runtime.resources import Resources
from ergm.statistics import Edges
from ergm.statistics.terms import Terms

_SAMPLED_DYADS, _SAMPLED_VALUED_DYADS = 100_000, 20_000


def independent_fit(
    model: ERGM, graphs: Sequence[CompactGraph], resources: Resources, shrinkage: float = 0.02
) -> BoundModel:
    """The model of the dyad-independent terms under which these graphs are typical."""
    kept = model.support.signs[0] != 0
    reference = at_parameters(model, np.where(kept, model.parameters, 0.0))
    terms = model.terms.keeping(tractable := _tractable(model))
    if model.network.is_valued:
        data = _valued_design(terms, model.space, graphs[-1], resources).objective(reference)
        step = data.shrunk(shrinkage).maximum(kept | ~tractable).step
        return _with_a_law(at_parameters(model, reference.parameters + step), model, tractable)
    few = [graph.edges() for graph in graphs[:: 1 + len(graphs) // 5]]
    if stored_bytes(terms, model.space) > SMALL_DESIGN:
        # It need only be near the graphs, so a sample of their dyads will do.
        size = min(_SAMPLED_DYADS, int(SMALL_DESIGN / 16 / len(terms)))
        designs = [Design.sampled(terms, model.space, x, size, resources.rng) for x in few]
    else:
        designs = [Design.of(terms, model.space, edges, resources) for edges in few]
    parts = [design.objective(reference) for design in designs]
    joint = Logistic(*map(np.concatenate, zip(*map(attrs.astuple, parts))))
    maximum = joint.shrunk(shrinkage).maximum(kept | ~tractable)
    return at_parameters(model, reference.parameters + maximum.step)


def _valued_design(
    terms: Terms, space: SampleSpace, graph: CompactGraph, resources: Resources
) -> AnyDesign:
    if distinct_dyads(terms, space) <= _SAMPLED_VALUED_DYADS:
        return design_of(terms, space, graph, resources)
    sample = sample_of_dyads(space, graph, _SAMPLED_VALUED_DYADS // 2, resources.rng)
    return ValuedDesign.weighted(terms, graph, *sample)


def _with_a_law(fitted: BoundModel, model: ERGM, tractable: np.ndarray) -> BoundModel:
    """The `fitted` model; or if that has no law, one on the way to a model that has."""
    goal, infinite = fitted.parameters, np.isinf(fitted.parameters)
    shares = np.array([1, 0.9, 0.7, 0.4, 0])[:, None]
    anchors = (
        0 * model.weights,
        model.weights * tractable,
        -1.0 * (np.array(model.terms.names) == "sum"),
    )
    for anchor in anchors:
        rows = np.where(infinite, goal, shares * fitted.weights + (1 - shares) * anchor)
        # On the edge of the models that have a law, values would range too widely for a chain.
        if (lawful := ~lawless(fitted, rows))[0] or lawful[-1]:
            return at_parameters(
                fitted, rows[min(int(lawful.argmax()) + (not lawful[0]), len(rows) - 1)]
            )
    raise ConvergenceError(
        "The log-likelihood cannot be computed, as the dyad-independent terms alone have no law. "
        "Add the term sum."
    )


def reference_for(
    model: ERGM, observed: SampleSpace, graph: CompactGraph, resources: Resources
) -> tuple[np.ndarray, float]:
    """Coefficients for the terms of `model` whose log-likelihood is known, and that value.

    Where constraints hide the number of graphs, the value is relative to the uniform law.
    """
    if model.space.dyad_independent:
        fitted = independent_fit(on_space(model, observed), [graph], resources)
        return fitted.parameters, independent_likelihood(fitted, graph, resources)
    relaxed = attrs.evolve(model.space, keeps_edge_count=False)
    terms = model.terms.independent_part
    if not (
        relaxed.dyad_independent and model.support.is_whole and has_few_classes(terms, relaxed)
    ):
        return np.zeros(len(terms)), 0.0
    # These are independent dyads, given their number of ties.
    fitted = independent_fit(with_terms(on_space(model, relaxed), Edges()), [graph], resources)
    data = Design.of(fitted.terms.independent_part, relaxed, graph.edges(), resources).objective(
        fitted
    )
    ties, dyads = data.ties.sum(), data.totals.sum()
    graphs = math.lgamma(dyads + 1) - math.lgamma(ties + 1) - math.lgamma(dyads - ties + 1)
    return fitted.parameters[:-1], data.value - _log_chance(data, ties) + graphs


def _log_chance(data: Logistic, ties: float) -> float:
    """The log-probability of this many ties in all, by inverting their Fourier transform."""
    chances = expit(data.log_odds)
    spread = math.sqrt(data.totals @ (chances * (1 - chances)))
    period = 2 * math.ceil(abs(data.totals @ chances - ties) + 6 * spread + 10) + 1
    # The transform has died out long before the last of these.
    angles = 2 * math.pi / period * np.arange(1, min(period // 2, 200) + 1)
    logs = [data.totals @ np.log1p(chances * np.expm1(1j * a)) - 1j * a * ties for a in angles]
    return math.log((1 + 2 * np.exp(logs).real.sum()) / period)


def independent_log_partition(model: ERGM, resources: Resources) -> float:
    """log Z of a model in which only dyad-independent terms have weight."""
    terms, space = model.terms, model.space
    if model.network.is_valued:
        fixed = EdgeList(model.network, space.fixed_edges)
        free = ValuedDesign.of(
            terms.keeping(model.parameters != 0), space, no_edges(), resources.workers
        )
        rest = model.weights @ terms.evaluate(fixed) + model.network.log_reference(fixed.values())
        return float(free.moments(model, model.weights, LARGEST_VALUE)[0].log_total + rest)
    design = Design.of(terms.keeping(model.parameters != 0), space, no_edges(), resources)
    log_odds, pull = design.rows @ model.weights, model.support.pull(design.rows)
    each = np.where(pull == 0, np.logaddexp(0, log_odds), log_odds * (pull > 0))
    return float(design.totals @ each + model.weights @ terms.evaluate(space.fixed_edges))


def _tractable(model: ERGM) -> np.ndarray:
    """The dyad-independent columns, less those that would make a large network's Z quadratic."""
    terms, space = model.terms, model.space
    if is_affordable(terms.independent_part, space):
        return terms.independent_columns
    columns = model.support.signs[0] != 0
    for place in terms.slices:
        more = columns.copy()
        more[place] = terms.independent_columns[place]
        columns = more if has_few_classes(terms.keeping(more), space) else columns
    return columns


def independent_likelihood(model: ERGM, graph: CompactGraph, resources: Resources) -> float:
    """The log-likelihood of a graph in a model in which only dyad-independent terms have weight."""
    model = BoundModel(model.terms.keeping(model.parameters != 0), model.space, model.parameters)
    if not model.network.is_valued and stored_bytes(model.terms, model.space) > SMALL_DESIGN:
        return DyadSums.of(model, graph.edges(), resources).value
    return design_of(model.terms, model.space, graph, resources).objective(model).value
