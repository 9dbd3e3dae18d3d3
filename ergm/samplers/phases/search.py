"""The one search for phases that compete with the one that chains are in.

Candidates are made by `blocks` and `growth`. A chain from each either returns to a known phase, or
shows a new one. Bounds on the weights settle most contests, and paths the rest.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import attrs
import numpy as np

from ergm.errors import ConvergenceError, TooLargeError
from ergm.models.base import ERGM
from ergm.network.compact import CompactGraph, EdgeList, Ties, as_graph
from ergm.numerics import LogValue
from ergm.runtime.resources import Resources
from ergm.samplers.convergence import effective_size
from ergm.samplers.phases.blocks import MOST_EDGES, block_candidates, well_candidates
from ergm.samplers.phases.candidate import Candidate
from ergm.samplers.phases.growth import grown_candidates
from ergm.samplers.phases.phase import Phase, UnstablePhase, cannot_weigh
from ergm.samplers.phases.regions import Regions, regions_of
from ergm.samplers.phases.starts import pulled, sparse_start
from ergm.samplers.phases.symmetry import is_movable
from ergm.samplers.running.burn_in import WatchedEnsemble
from ergm.samplers.toggling.metropolis import Metropolis
from ergm.samplers.valued.phases import valued_candidates

#: A phase matters unless its weight is below exp(-NEGLIGIBLE) of the whole.
NEGLIGIBLE = 12.0
_MOST_PHASES = 40
_DRAWS = 16
_HOPE = 200.0
# The longest look at a phase, in units of `Chain.sweep_cost`.
_MOST_WORK = 2e7


def candidates(model: ERGM, ties: Ties, rng: np.random.Generator) -> Iterator[Candidate]:
    """Guesses at phases far from the graph with these ties. Most models have none."""
    if model.dyad_independent or not model.space.free_count:
        return
    if model.network.is_valued:
        yield from valued_candidates(model, ties, rng)
        return
    home = as_graph(model.network, ties).edges()
    if model.has_mean_field and model.mean_field.applies:
        yield from well_candidates(model, home, rng)
        return
    regions = regions_of(model)
    for each in regions if not model.space.has_one_size else ():
        for candidate in block_candidates(model, each, home, rng):
            allowed = model.space.dyad_independent
            if allowed or _has_room(model, candidate):
                yield attrs.evolve(candidate, entropy=candidate.entropy * allowed)
    yield from grown_candidates(model, regions, home, rng)


def has_candidates(model: ERGM, rng: np.random.Generator) -> bool:
    """Whether the model may have more than one phase."""
    return any(candidates(model, sparse_start(model, rng), rng))


def _has_room(model: ERGM, candidate: Candidate) -> bool:
    return isinstance(candidate.graph, EdgeList) and model.space.holds(candidate.graph.edges())


@attrs.define(slots=False)
class PhaseSearch:
    """The phases of a model that are known so far."""

    model: ERGM
    resources: Resources
    phases: list[Phase] = attrs.Factory(list)
    #: The sweeps between nearly independent draws in the first phase.
    spacing: int = 1
    #: How long a phase must last, in units of `Chain.sweep_cost`.
    least_work: float = 1e6

    @cached_property
    def regions(self) -> list[Regions]:
        """The regions by whose edge counts phases are told apart, besides the statistics."""
        return regions_of(self.model)

    def begin_at(self, start: CompactGraph) -> Phase:
        """Take the phase of `start` as the first, with the `spacing` that is known for it."""
        chain = WatchedEnsemble(self.model, Metropolis(), [start], self.resources)
        chain.burn(8)
        self.phases.append(self._draw(chain, self.spacing))
        return self.phases[0]

    def explore(self, start: CompactGraph, places: float = 0.0) -> Phase | None:
        """The phase in which a chain from `start` settles, if it is a new one."""
        chain = WatchedEnsemble(self.model, Metropolis(), [start], self.resources)
        chain.burn(8)
        spacing, work = 1, 0.0
        while True:
            phase = self._draw(chain, spacing, places)
            if known := next((each for each in self.phases if each.holds(phase)), None):
                known.visitors.append(phase.graph)
                return None
            if known := next((each for each in self.phases if each.is_copy(phase)), None):
                known.places = max(known.places, places)
                return None
            work = _DRAWS * spacing * chain.sweep_cost
            mixed = effective_size(phase.columns[None]).min() > _DRAWS / 4
            lasted = not self.phases or (work > self.least_work and spacing >= self.spacing)
            # Whether a phase lasts matters only if it has weight.
            if mixed and not lasted and 10 * work <= self.least_work < 20 * work:
                lasted = phase not in self.weighty([*self.phases, phase])
            if (mixed and lasted) or work > _MOST_WORK:
                break
            chain.tune()
            spacing *= 2
        self.spacing = self.spacing if self.phases else spacing
        self.phases.append(phase)
        return phase

    def _draw(self, chain: WatchedEnsemble, spacing: int, places: float = 0.0) -> Phase:
        [batch] = chain.run([_DRAWS], spacing, "graphs", "Looking for other phases")
        return Phase(self.model, self.regions, batch, self.resources, places)

    def try_out(self, candidate: Candidate, floor: float) -> Phase | None:
        """The new phase that a candidate leads to, unless its log Z is plainly under `floor`."""
        model, graph = self.model, candidate.graph
        bound = float(candidate.statistics @ model.weights) + candidate.entropy
        # A chain from a small one costs little, and may well grow.
        hope = candidate.slack + (0 if candidate.is_large else _HOPE)
        if model.space.dyad_independent and bound + hope < floor:
            return None
        if not candidate.allowed:
            graph = pulled(model, self.phases[0].graph, self.resources.rng, towards=graph.edges())
        if (phase := self.explore(graph, candidate.places)) and candidate.allowed:
            phase.least = max(phase.least, bound - candidate.doubt)
        return phase

    def weighty(self, phases: Sequence[Phase]) -> list[Phase]:
        """Those of the phases that bounds on their weights cannot dismiss."""
        heaviest = max(phases, key=lambda phase: phase.least)
        return [
            phase
            for phase in phases
            if self.model.support.pull((phase.mean - heaviest.mean).round(9)) >= 0
            and (phase is heaviest or phase.most > heaviest.least - NEGLIGIBLE)
        ]


@attrs.frozen(eq=False)
class WeighedPhases:
    """The phases that have weight. There are none if nothing competes with the chains' own.

    Attributes
    ----------
    graphs, phases
        Some typical graphs of each phase, and the phases themselves unless one is too large to try.
    shares
        Each one's share of the law; None if chains pass between them, and so find the shares.
    roams
        Whether a structure may form, and stay put, that could as well stand elsewhere.
    """

    graphs: Sequence[list[CompactGraph]] = ()
    shares: Sequence[float] | None = None
    roams: bool = False
    phases: Sequence[Phase] = ()


def weigh_phases(
    model: ERGM, resources: Resources, stuck: Sequence[CompactGraph] = ()
) -> WeighedPhases:
    """Find and weigh the phases. `stuck` holds the graphs of chains that have failed to agree."""
    rng, search = resources.rng, PhaseSearch(model, resources)
    start = sparse_start(model, rng)
    guesses = list(candidates(model, start, rng))
    if not guesses and not stuck:
        return WeighedPhases()
    roams = bool(stuck) or any(guess.places for guess in guesses)
    for graph in [start, *stuck]:
        search.explore(graph)
    try:
        if overwhelming := _overwhelming(search, guesses):
            return WeighedPhases([[as_graph(model.network, overwhelming.graph)]], [1.0])
        heavy = _closure(search, guesses)
    except UnstablePhase:
        return WeighedPhases([phase.starts for phase in search.weighty(search.phases)], None, roams)
    except TooLargeError as error:
        raise ConvergenceError(
            f"This model has a dense phase in which no chain can be started. {error} To explore "
            "the sparse phase alone, set burn_in and thin and give an initial graph."
        ) from error
    # Chains that are stuck in one phase may differ only in where its structure stands.
    if len(search.phases) == 1 and not (stuck and is_movable(model, heavy[0].graph, rng)):
        return WeighedPhases(roams=roams)
    logs = np.array([phase.log_weight.value if len(heavy) > 1 else 0.0 for phase in heavy])
    shares = np.exp(logs - np.logaddexp.reduce(logs)).tolist()
    return WeighedPhases([phase.starts for phase in heavy], shares, roams, heavy)


def _overwhelming(search: PhaseSearch, guesses: list[Candidate]) -> Candidate | None:
    """The best candidate, if it is too large to try out and surely outweighs the known phases."""
    leads = [guess.lead(search.model, 0 * guess.statistics) for guess in guesses]
    best = guesses[int(np.argmax(leads))] if guesses else None
    if best is None or (isinstance(best.graph, EdgeList) and len(best.graph.edges()) < MOST_EDGES):
        return None
    return best if max(leads) > max(phase.most for phase in search.phases) + NEGLIGIBLE else None


def _closure(search: PhaseSearch, guesses: list[Candidate]) -> list[Phase]:
    """Try out the guesses, then those around each phase that has weight, until none is new."""
    model, searched = search.model, {id(search.phases[0])}
    while True:
        for guess in sorted(guesses, key=lambda g: (g.places > 0, -g.statistics @ model.weights)):
            search.try_out(guess, max(phase.least for phase in search.phases) - NEGLIGIBLE)
            if len(search.phases) > _MOST_PHASES:
                raise cannot_weigh(f"it has more than {_MOST_PHASES} of them")
        heavy = _weighed(search.weighty(search.phases))
        if (phase := next((each for each in heavy if id(each) not in searched), None)) is None:
            break
        searched.add(id(phase))
        guesses = list(candidates(model, phase.graph, search.resources.rng))
    if len(heavy) > 1 and any(phase.log_weight.se > 0.2 or phase.places for phase in heavy):
        raise _too_close(heavy)
    return heavy


def _too_close(phases: list[Phase]) -> ConvergenceError:
    counts = " and ".join(f"{phase.columns[:, 0].mean():,.0f}" for phase in phases[:4])
    return cannot_weigh(f"some, of about {counts} edges, are too close to tell")


def _weighed(phases: list[Phase]) -> list[Phase]:
    """The phases that still matter once paths have weighed them, heaviest first."""
    if len(phases) == 1:
        return phases
    first, second = sorted(phases, key=lambda phase: -phase.least)[:2]
    ceiling = first.least if first.places else first.most
    if second.places and second.least + second.places > ceiling - NEGLIGIBLE:
        raise _too_close([first, second])  # A path weighs one copy, which would not settle it.
    phases = sorted(phases, key=lambda phase: -phase.log_weight.value)
    top = phases[0].log_weight

    def matters(weight: LogValue, places: float) -> bool:
        return weight.value + places + 4 * math.hypot(weight.se, top.se) > top.value - NEGLIGIBLE

    return [phase for phase in phases if matters(phase.log_weight, phase.places)]
