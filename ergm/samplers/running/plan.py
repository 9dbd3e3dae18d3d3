"""Burning in, spacing and checking the chains that make a sample."""

import warnings
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from ergm.errors import ErgmWarning, InputError
from ergm.models.base import ERGM
from ergm.network.compact import CompactGraph, EdgeList, packed_bytes
from ergm.runtime import memory
from ergm.runtime.memory import NETWORKX_BYTES_PER_EDGE
from ergm.runtime.resources import Resources
from ergm.samplers.auxiliary.gibbs import AuxiliaryGibbs
from ergm.samplers.base import Batch, Keep, Sampler
from ergm.samplers.convergence import disagreeing, effective_size, lie_apart
from ergm.samplers.draws import Draws
from ergm.samplers.phases.reach import require_reach
from ergm.samplers.phases.starts import ends_of
from ergm.samplers.running.burn_in import Mixing, WatchedEnsemble

_MOST_RETRIES = 4
_ENOUGH_DRAWS = 20  # For each chain, to judge them by.


@attrs.frozen
class Plan:
    """The checked settings of `ergm.sample`."""

    model: ERGM
    sampler: Sampler
    chains: int
    burn_in: int | None
    thin: int | None
    keep: Keep

    def lengths(self, draws: int) -> tuple[int, ...]:
        """How many of the draws each chain makes."""
        return tuple((draws + chain) // self.chains for chain in reversed(range(self.chains)))

    def draw(
        self, draws: int, starts: list[CompactGraph], resources: Resources, whole: bool = True
    ) -> Draws:
        """Draws of chains from `starts`, which must cover the `whole` space or else one phase."""
        model, sampler, chains, burn_in, thin, keep = attrs.astuple(self, recurse=False)
        ensemble, counts = WatchedEnsemble(model, sampler, starts, resources), self.lengths(draws)
        effective = float(np.clip(draws / 2, 50, 400))
        mixing, late_burn_in = Mixing(0, 1.0), None
        if burn_in is None and not sampler.exact:
            slowest = require_reach(model, sampler, resources) if whole else mixing
            ensemble.burn(slowest.burn_in)
            mixing = ensemble.settle(effective)
            mixing = ensemble.with_ties_renewed(mixing) if whole else mixing
            mixing.require_agreement(ensemble.snapshots())
            mixing = Mixing(slowest.burn_in + mixing.burn_in, max(slowest.time, mixing.time))
            del ensemble.runners[chains:]
        elif burn_in is not None and not sampler.exact:
            late_burn_in = ensemble.burn(burn_in)
            if thin is None:
                # A pilot of its own, so that these chains burn in for just as long as asked.
                pilot = WatchedEnsemble(model, sampler, ensemble.snapshots(), resources)
                mixing = pilot.with_ties_renewed(pilot.settle(effective))

        require_room(model, sampler, draws, keep, max(c.edge_count for c in ensemble.chains))
        spacing = thin or mixing.thin
        batches = ensemble.run(counts, spacing, keep, "Sampling")
        for _ in range(_MOST_RETRIES if thin is None and not sampler.exact else 0):
            if mixing.failure or not _correlated(ensemble.watched(batches)):
                break
            spacing *= 2
            del batches
            batches = ensemble.run(counts, spacing, keep, "Sampling with more thinning")
        if not sampler.exact:
            _check(
                ensemble, batches, late_burn_in, explicit=burn_in is not None or thin is not None
            )
        burn_in = mixing.burn_in if burn_in is None else burn_in
        return Draws(model, sampler, burn_in, spacing, counts, Batch.joined(batches))


def initial_graph(model: ERGM, initial: Any) -> CompactGraph:
    """The user's start, if it is one of the model's graphs; by default the model's network."""
    network = model.network
    if initial is None:
        return EdgeList(network, network.edges)
    given = model.ties_of(initial)
    model.space.require(given.rows, "The initial graph")
    fixed = given.taken(~model.space.is_free(given.rows))
    if network.is_valued and (fixed.values() != network.values_of(fixed.rows)).any():
        raise InputError("The initial graph changes the values of fixed dyads. Restore them.")
    return given


def starts_of(plan: Plan, initial: Any, rng: np.random.Generator) -> list[CompactGraph]:
    """A start for each chain, then for any further chains that only witness agreement."""
    model, sampler, chains, must_agree = plan.model, plan.sampler, plan.chains, plan.burn_in is None
    given = initial_graph(model, initial)
    if sampler.exact or (not must_agree and (initial is not None or chains == 1)):
        return [given] * chains
    ends = ends_of(model, sampler, rng)
    if initial is not None:
        return [given] * chains + list(ends)
    return list(islice(cycle(ends), max(chains, 2)))


def require_room(model: ERGM, sampler: Sampler, draws: int, keep: Keep, edges: float) -> None:
    """Refuse a run whose result would not fit. A graph is kept in vain if it cannot be built."""
    size = 16.0 * draws * (len(model.terms) + 1)
    way_out = "Take fewer draws."
    if keep == "degrees":
        size += 12.0 * draws * model.n * (1 + model.network.directed)
        way_out = "Pass keep='statistics', or take fewer draws."
    if keep == "graphs":
        auxiliary = isinstance(sampler, AuxiliaryGibbs)
        size += draws * (12.0 * model.n if auxiliary else packed_bytes(model.network, edges))
        size += edges * NETWORKX_BYTES_PER_EDGE
        way_out = f"Each graph has about {edges:,.0f} edges. Pass keep='degrees' or 'statistics'."
    memory.require(size, f"Keeping the {keep} of {draws:,} draws", way_out)


def _correlated(traces: np.ndarray) -> bool:
    """Whether the draws show that the pilot run underestimated the autocorrelation."""
    chains, length, _ = traces.shape
    if length < _ENOUGH_DRAWS:
        return False
    share = 0.6 if length >= 500 else 0.25
    return bool(disagreeing(traces).any() or effective_size(traces).min() < share * chains * length)


def _check(
    ensemble: WatchedEnsemble, batches: list[Batch], late_burn_in: np.ndarray | None, explicit: bool
) -> None:
    traces = ensemble.watched(batches)
    if traces.shape[1] >= _ENOUGH_DRAWS:
        disagree = bool(disagreeing(traces).any())
    elif late_burn_in is not None:
        # So short and correlated a trace can show only the plainest disagreement.
        traces = np.concatenate([late_burn_in, traces], axis=1)
        disagree = traces.shape[1] >= 10 and lie_apart(traces)
    else:
        disagree = False
    if not disagree:
        return
    problem = ensemble.disagreement(traces)
    if not explicit:
        Mixing(0, 0.0, f"While sampling, {problem}.").require_agreement(ensemble.snapshots())
    warnings.warn(
        f"With these settings {problem}. The draws may not follow the model. Raise burn_in and "
        "thin, or leave them out to have them measured.",
        ErgmWarning,
        skip_file_prefixes=(str(Path(__file__).parents[2]),),
    )
