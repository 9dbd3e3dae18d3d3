"""A graph with given statistics, by simulated annealing.

A penalty on the distance from the targets holds an ordinary chain near them. Its mean pull is
handed over to the statistics' own coefficients, as in the method of multipliers.
"""

import math
from collections.abc import Sequence
from itertools import chain, cycle
from typing import Any

import attrs
import numpy as np
lazy import networkx as nx

from ergm.errors import InputError, listing
from ergm.models.base import ERGM
from ergm.models.bound import BoundModel
from ergm.models.general import GeneralModel
from ergm.models.pooling import specification_for
from ergm.models.specification import Specification, read_values
from ergm.network.compact import CompactGraph, EdgeList
from ergm.network.layers import as_networkx
from ergm.runtime import threads
from ergm.runtime.resources import Resources
from ergm.runtime.streams import Seed
from ergm.samplers.base import Chain
from ergm.samplers.toggling.metropolis import Metropolis
from ergm.samplers.toggling.proposals import proposals_for
from ergm.statistics.response import Response
from ergm.statistics.taper import penalty
from ergm.statistics.terms import Terms, Zeros

# The penalty for missing a target by what one tie changes: at first, and then over and over.
_FIRST_STRENGTHS, _STRENGTHS = (0.03, 0.03, 0.03, 0.03), (0.1, 0.3, 1.0, 3.0, 10.0, 0.03)
_WEIGHT_OF_A_LIMIT = 10.0
_SWEEPS, _WORK_PER_STAGE = 4, 1000
# It gives up after so much work without progress, or so many stages if that is more.
_MOST_WORK, _MOST_STAGES, _LEAST_STAGES = 4e6, 600, 18


def anneal(
    graph: Any,
    statistics: Any,
    targets: Any,
    *,
    constraints: Any = None,
    offsets: Any = None,
    progress: bool = True,
    rng: Seed = None,
) -> nx.Graph:
    """A random graph that has these statistics.

    A whole target of a count is met exactly. Any other is missed by less than one tie would change.

    Parameters
    ----------
    graph
        The nodes with their attributes, or their number. Its ties are only a start.
    statistics
        A formula, or a list of statistics.
    targets
        A number for each value of the statistics other than offsets, in order or by name.
    constraints, offsets, progress, rng
        As for `ergm.fit`.

    Raises
    ------
    InputError
        If no such graph is found. It names the targets that are missed.

    Examples
    --------
    >>> import ergm
    >>> graph = ergm.anneal(500, "edges + concurrent", [175, 110], rng=1)
    >>> ergm.summary(graph, "edges + concurrent").tolist()
    [175.0, 110.0]
    """
    specification = without_gaps(specification_for(graph, statistics, constraints, Response()))
    values, is_offset = specification.read_offsets(offsets)
    wanted = read_targets(targets, specification, is_offset)
    with Resources.open(rng, 1, progress) as resources:
        return as_networkx(annealed(GeneralModel.of(specification, values), wanted, resources))


def without_gaps(specification: Specification) -> Specification:
    """The specification with its unobserved dyads absent, since its ties are only a start."""
    network = specification.network
    return (
        specification.on(network.having(network.edges)) if len(network.missing) else specification
    )


def read_targets(given: Any, specification: Specification, is_offset: np.ndarray) -> np.ndarray:
    """A target for each statistic, which is NaN for an offset."""
    if specification.decays or specification.tangents or specification.network.is_valued:
        raise InputError(
            "Targets take binary ties, and terms whose statistics do not depend on a coefficient. "
            "Give each decay a value and fixed=TRUE, and leave out any response or nonlinear Curve."
        )
    names, targets = np.array(specification.names)[~is_offset], np.full(len(is_offset), np.nan)
    targets[~is_offset] = finite_values(given, names.tolist(), "targets")
    return targets


def finite_values(given: Any, names: Sequence[str], what: str) -> np.ndarray:
    """As `read_values`, for numbers that must be finite."""
    if not np.isfinite(values := read_values(given, tuple(names), what)).all():
        raise InputError(f"The {what} must be finite, unlike {listing(values.tolist())}.")
    return values


def impossible_targets(names: Sequence[str], targets: Any, evidence: str) -> InputError:
    """The error for targets that cannot be met together."""
    listed = ", ".join(f"{name} = {target:,.6g}" for name, target in [*zip(names, targets)][:10])
    return InputError(
        f"No graph on these nodes meets the targets {listed}{evidence} Check that the targets "
        "agree with each other, the attributes and the constraints."
    )


def annealed(
    model: ERGM, targets: np.ndarray, resources: Resources, roughly: bool = False
) -> CompactGraph:
    """A graph that meets the targets, or if `roughly` one that lies well within their noise.

    The model's coefficients are those of the offsets, and otherwise 0.
    """
    aimed, (steps, are_counts) = ~np.isnan(targets), _steps(model, resources.rng)
    centers = np.nan_to_num(targets)
    slack = np.where(are_counts, np.where(centers % 1, 0.999, 0.0), steps / 2)
    # Whether a coefficient is infinite depends on these being met exactly.
    at_limit = (centers == 0) | are_counts & (centers == model.n)
    if roughly:
        slack = np.where(
            at_limit, slack, np.maximum(2 * steps, np.sqrt(steps * np.abs(centers)) / 2)
        )
    strengths = aimed * np.where(at_limit, _WEIGHT_OF_A_LIMIT, 1) / steps**2
    search = _Annealing(model, centers, strengths, np.where(aimed, slack + 1e-9 * steps, np.inf))
    graph, found = threads.interruptibly(lambda: search.run(resources))
    if (missed := np.abs(found - centers) > search.slack).any():
        # A target that pulls another away may itself be met all but exactly.
        named = missed | aimed & (np.abs(found - centers) > steps * ~are_counts)
        nearest = ", ".join(f"{value:,.6g}" for value in found[named][:10])
        others = " together with the others" * bool((aimed & ~named).any())
        evidence = f"{others}, as far as a search can tell: the nearest has {nearest}."
        raise impossible_targets(np.array(model.terms.names)[named], targets[named], evidence)
    return graph


def _steps(model: ERGM, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """By how much a tie usually changes each statistic, and whether always by a whole number."""
    space, rows = model.space, []
    for degree in 1, 3:
        nodes = model.network.some_nodes(100, rng)
        edges = space.random_dyads(min(degree / len(nodes), 0.5), rng, nodes)
        near = space.random_dyads(min(1.0, 2000 / len(nodes) ** 2), rng, nodes)
        far = space.random_dyads(min(1.0, 500 / max(space.free_count, 1)), rng)
        rows.append(model.terms.change_statistics(edges, np.concatenate([near, far])))
    changes = np.concatenate(rows)
    squares = (changes**2).sum(axis=0) / (changes != 0).sum(axis=0).clip(1)
    return np.sqrt(np.where(squares > 0, squares, 1.0)), ~(changes % 1).any(axis=0)


@attrs.define
class _Annealing:
    model: ERGM
    centers: np.ndarray
    strengths: np.ndarray
    slack: np.ndarray

    def run(self, resources: Resources) -> tuple[CompactGraph, np.ndarray]:
        """The first graph within the slack, or else the nearest; and its statistics."""
        model, own = self.model, self.model.terms
        parts = [*own.parts, penalty(own, self.centers, self.strengths)]
        terms = Terms([*own.statistics, Zeros(["penalty"])], model.network, parts)
        graph: CompactGraph = EdgeList(model.network, model.network.edges)
        best, least, idle, work = (graph, own.observed), math.inf, 0, 0.0
        coefficients, sampler = model.parameters.copy(), Metropolis(proposals_for(model), scan=True)
        resources.progress.stage("Annealing", _MOST_STAGES)
        for stage, strength in enumerate(chain(_FIRST_STRENGTHS, cycle(_STRENGTHS))):
            held = BoundModel(terms, model.space, np.append(coefficients, strength))
            if stage < len(_FIRST_STRENGTHS):  # Proposals follow the coefficients.
                walker: Chain = sampler.prepare(held)(graph, resources.rng)
            walker.retarget(held)
            walker.tune()
            thin, gaps = math.ceil(_WORK_PER_STAGE / _SWEEPS / walker.sweep_cost), []
            for _ in range(_SWEEPS):
                gaps.append(gap := walker.trace(1, thin).statistics[0, :-1] - self.centers)
                distance, is_met = self.strengths @ gap**2, (np.abs(gap) <= self.slack).all()
                # Early graphs are still much like the start.
                if stage >= len(_FIRST_STRENGTHS) - 1 and (is_met or distance < least):
                    idle, work = (0, 0.0) if distance < 0.9 * least else (idle, work)
                    best, least = (walker.snapshot(), gap + self.centers), distance
                    if is_met:
                        return best
            if strength <= _FIRST_STRENGTHS[0]:
                pull = 2 * strength * self.strengths * np.mean(gaps[_SWEEPS // 2 :], axis=0)
                longest = np.sqrt(self.strengths) * 4
                coefficients = coefficients - pull.clip(-longest, longest)
                graph = walker.snapshot()
            idle, work = idle + 1, work + _SWEEPS * thin * walker.sweep_cost
            resources.progress.advance()
            if idle > _MOST_STAGES or (idle > _LEAST_STAGES and work > _MOST_WORK):
                break
        return best
