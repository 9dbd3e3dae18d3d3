"""One run of a process: its steps, their monitoring, and the user's updates between them."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.models.general import GeneralModel
from ergm.network.network import Network
from ergm.network.tie_spells import TieSpells, Toggles
from ergm.runtime.progress import Progress
from ergm.runtime.streams import Random
from ergm.samplers.evolving.chain import TransitionChain, Tuning
from ergm.samplers.evolving.law import Law
from ergm.samplers.evolving.lengths import measure
from ergm.samplers.evolving.monitor import Monitor, terms_without_ages
from ergm.samplers.evolving.parts import Parts
from ergm.samplers.evolving.updates import Edits, State, Updater
from ergm.statistics.base import Statistic
from ergm.statistics.inputs import attributes_read
from ergm.statistics.terms import Terms

_WORK_PER_REPORT = 2e6
# So many runs are worth a pilot, which measures the chain along its way for all of them.
_RUNS_PER_PILOT = 3


@attrs.frozen(eq=False)
class Run:
    """What one run leaves: a column for each monitored value, and what changed in each step."""

    columns: dict[str, np.ndarray]
    toggles: Toggles
    edits: Sequence[Edits]
    proposals: int


class Stepper:
    """A chain that is measured again when its size has changed, and at doubling intervals."""

    def __init__(self, chain: TransitionChain, tuning: Tuning, steps: int) -> None:
        self.chain, self._steps, self.proposals = chain, steps, 0
        self._measured_for = chain.law.by_chain
        chain.tune(tuning)
        self._interval = self._due = tuning.steps
        #: A tuning that suits all the steps so far.
        self.widest = tuning

    def advance(self, steps: int) -> Iterator[Toggles]:
        """Take so many steps, in parts."""
        if (methods := self.chain.law.by_chain) != self._measured_for:
            self._measured_for = methods
            self._measure()
        while steps:
            if not self._due:
                self._due = self._interval
                self._interval *= 2
                if any(methods):
                    self._measure()
            tuning = self.chain.tuning
            wanted = min(steps, self._due, 1 + int(_WORK_PER_REPORT / tuning.work))
            toggles = Toggles.joined(list(self.chain.advance(wanted)))
            done = len(toggles.counts)
            steps, self._due = steps - done, self._due - done
            self.proposals += done * tuning.work
            if done < wanted:
                self._measure()
            if done:
                yield toggles

    def _measure(self) -> None:
        measure(self.chain, self._steps)
        self.widest = self.widest.covering(self.chain.tuning)

    def rebuild(self, law: Law) -> None:
        """Go on under a law with other terms."""
        old = self.chain
        self.chain = TransitionChain(law, old.edges(), old.state.random)
        self.chain.tune(old.tuning)


@attrs.frozen(eq=False, slots=False)
class Process:
    """All that the runs of one job share. It can be sent to another process."""

    model: GeneralModel
    steps: int
    monitored: tuple[Statistic, ...]
    update: Callable[[State], Any] | None
    keeps_ties: bool

    def __getstate__(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False)

    @cached_property
    def parts(self) -> Parts:
        """The model's parts."""
        return Parts.of(self.model, self.steps)

    @cached_property
    def first(self) -> tuple[Law, Terms]:
        """The law of the first step, and the monitor's terms."""
        return self._law(self.parts.network, 0), terms_without_ages(
            self.monitored, self.parts.network
        )

    def _law(self, network: Network, step: int) -> Law:
        space = attrs.evolve(self.model.space, network=network)
        coefficients = self.parts.coefficients(self.model.parameters, step)
        return Law.of(
            self.parts.terms_on(network),
            coefficients,
            space,
            self.first[0].favoured if step else None,
        )

    def chain(self, rng: np.random.Generator) -> TransitionChain:
        """A chain at the start."""
        return TransitionChain(self.first[0], self.model.network.edges, Random.seeded_by(rng))

    def piloted(self, chain: TransitionChain, runs: int) -> Tuning:
        """The tuning with which so many runs set out, from a measured chain at the start."""
        if runs < _RUNS_PER_PILOT or not any(chain.law.by_chain):
            return chain.tuning
        stepper = Stepper(chain, chain.tuning, self.steps)
        stride = self.steps if self.parts.is_steady else 1
        for step in range(0, self.steps, stride):
            self._aim(chain, step)
            deque(stepper.advance(stride), 0)
        # The pilot is spared the user's updates, so those runs go on measuring.
        return attrs.evolve(
            stepper.widest, steps=stepper.widest.steps if self.update else self.steps
        )

    def _aim(self, chain: TransitionChain, step: int) -> None:
        if step and not self.parts.is_steady:
            chain.follow(chain.law.at(self.parts.coefficients(self.model.parameters, step)))

    def run_each(
        self, tuning: Tuning, seeds: Sequence[np.random.Generator], progress: Progress
    ) -> list[Run]:
        """A run for each seed, one after another."""
        ties, runs = TieSpells.at_start(self.model.network), list[Run]()
        for rng in seeds:
            if not runs or self.update:
                chain, monitor = self.chain(rng), Monitor(self.monitored, self.first[1], ties)
            else:
                monitor.restart(chain.edges(), ties)
                chain.restart(Random.seeded_by(rng))
                if not self.parts.is_steady:
                    chain.follow(self.first[0])
            runs.append(self._run(Stepper(chain, tuning, self.steps), monitor, rng, progress))
        return runs

    def _run(
        self, stepper: Stepper, monitor: Monitor, rng: np.random.Generator, progress: Progress
    ) -> Run:
        updater = self.update and Updater(self.update, self.parts.network, rng)
        rows, log, history, step = [(0, monitor.now(0))], [], list[Edits](), 0
        stride = self.steps if self.parts.is_steady and not updater else 1
        while step < self.steps:
            self._aim(stepper.chain, step)
            for toggles in stepper.advance(stride):
                rows.append((step + 1, monitor.follow(toggles, step + 1)))
                log.append(
                    toggles
                    if self.keeps_ties
                    else Toggles(toggles.dyads[:0].copy(), toggles.counts)
                )
                step += len(toggles.counts)
                progress.advance(len(toggles.counts))
            if updater:
                edits, returned = updater(step, edges := stepper.chain.edges())
                history.append(edits if self.keeps_ties else {})
                if attributes_read(self.model.specification.constraints, edits):
                    raise InputError(
                        "update changed an attribute that the constraints read, but those hold for "
                        "the whole run. Use an offset at -inf in their place."
                    )
                if step < self.steps and attributes_read(self.model.terms.statistics, edits):
                    stepper.rebuild(self._law(updater.network, step))
                if attributes_read(self.monitored, edits):
                    monitor = monitor.on(updater.network, edges)
                    rows[-1] = step, monitor.now(step)
                rows[-1] = step, _with(returned, rows[-1][1])
        return Run(_table(rows, self.steps), Toggles.joined(log), history, stepper.proposals)


def _with(returned: Any, columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    for name in returned.keys() & columns.keys():
        raise InputError(
            f"update returned {name!r}, which is also monitored. Give it another name."
        )
    return columns | {name: np.array([value]) for name, value in returned.items()}


def _table(rows: list[tuple[int, dict[str, np.ndarray]]], steps: int) -> dict[str, np.ndarray]:
    """Whole columns from their pieces, with NaN where a name is lacking."""
    table: dict[str, np.ndarray] = {}
    for first, columns in rows:
        for name, values in columns.items():
            if name not in table:
                table[name] = np.full(steps + 1, np.nan)
            table[name][first : first + len(values)] = values
    return table
