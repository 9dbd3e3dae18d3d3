"""Phases that a fit's chains never reached, and their weight beside the observed network's."""

import math
from collections.abc import Iterator

import attrs
import numpy as np

from ergm.errors import ConvergenceError
from ergm.models.base import ERGM
from ergm.network.compact import CompactGraph, EdgeList
from ergm.network.space import SampleSpace
from ergm.numerics import entropy
from ergm.runtime.resources import Resources
from ergm.samplers.phases.blocks import MOST_EDGES
from ergm.samplers.phases.candidate import Candidate
from ergm.samplers.phases.search import NEGLIGIBLE, PhaseSearch

_MISFIT = 3.0
# A rival's log-weight moves an estimate by itself over its distance, so a far one can be rough.
_SLACK_PER_DISTANCE = 0.08


@attrs.frozen(eq=False)
class Rival:
    """Graphs far from the observed one.

    Attributes
    ----------
    graph, gap
        One of them, and their statistics less the observed ones.
    log_weight
        At least the log of their weight over that of the graphs that the chains saw.
    """

    graph: CompactGraph
    gap: np.ndarray
    log_weight: float


def observed_weight(model: ERGM) -> float:
    """The log of the observed network's unnormalised probability."""
    network = model.network
    return float(model.weights @ model.terms.observed) + network.log_reference(network.values)


def bounded(model: ERGM, guess: Candidate, log_likelihood: float) -> Rival:
    """A candidate as a rival, at the weight that its bound and the fit's log-likelihood give it."""
    observed = model.terms.observed
    share = log_likelihood - _most_log_size(model.space)
    if model.space.dyad_independent:
        # Given the rest of the network, only the dyads that change count. Those may fit badly.
        share = max(share, -_MISFIT * (guess.replaced + 10))
    share -= model.network.log_reference(model.network.values)
    return Rival(guess.graph, guess.statistics - observed, guess.lead(model, observed) + share)


def _most_log_size(space: SampleSpace) -> float:
    """Where the log-likelihood is relative to the uniform law, a bound on what it leaves out."""
    if space.dyad_independent:
        return 0.0
    network, dyads = space.network, space.free_count
    most = len(network.edges) if space.has_one_size else dyads / 2
    if space.upper is not None:
        most = min(most, space.upper.sum(axis=1).min() / (2 - network.directed))
    size = dyads * entropy(
        min((most - len(space.fixed_edges)) / dyads, 1 - 0.5 * (not space.has_one_size))
    )
    if space.upper is not None and (space.upper == space.lower).all():
        # The ways to pair the edges' ends.
        edges, degrees = len(network.edges), space.upper.ravel().tolist()
        pairings = math.lgamma(edges + 1)
        if network.kind == "undirected":
            pairings = math.lgamma(2 * edges + 1) - pairings - edges * math.log(2)
        size = min(size, pairings - sum(math.lgamma(degree + 1) for degree in degrees))
    return float(size)


def explored(
    model: ERGM,
    guesses: list[Candidate],
    home: CompactGraph,
    log_z: float | None,
    time: float,
    resources: Resources,
) -> Iterator[Rival]:
    """The phases to which the candidates lead, weighed against that of `home`.

    `log_z` is that of the home phase, if it is known, and `time` its autocorrelation time.
    """
    # A rival need only outlast a fit's chains, which are short in a small network.
    work = float(np.clip(400 * model.space.free_count, 1e5, 1e6))
    search = PhaseSearch(model, resources, spacing=math.ceil(time), least_work=work)
    small = [g for g in guesses if isinstance(g.graph, EdgeList) and len(g.graph.rows) < MOST_EDGES]
    if not small:
        return
    own = search.begin_at(home)
    floor, own.least = own.least - NEGLIGIBLE, own.least if log_z is None else log_z
    for guess in small:
        phase = search.try_out(guess, floor)
        if phase is None or phase not in search.weighty([own, phase]):
            continue
        gap = phase.mean - model.terms.observed
        distance = np.max(np.abs(gap) / own.draws.statistics.std(axis=0).clip(1))
        if log_z is not None and phase.most - phase.least < _SLACK_PER_DISTANCE * distance:
            yield Rival(phase.graph, gap, (phase.least + phase.most) / 2 - log_z)
            continue
        try:
            lead = phase.log_weight.value - (own.log_weight.value if log_z is None else log_z)
        except ConvergenceError:  # It does not last, so only the bounds can speak.
            lead = phase.least - (own.most if log_z is None else log_z)
        yield Rival(phase.graph, gap, lead)
