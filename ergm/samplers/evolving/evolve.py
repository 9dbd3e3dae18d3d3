"""`ergm.evolve`: a network followed through time."""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

import numpy as np

from ergm.errors import DegeneracyError, InputError, one_of, whole_number
from ergm.models.base import ERGM
from ergm.models.general import GeneralModel
from ergm.runtime import executors, memory, threads
from ergm.runtime.progress import Progress
from ergm.runtime.resources import Resources
from ergm.runtime.streams import Seed, split
from ergm.samplers.evolving.chain import Tuning
from ergm.samplers.evolving.evolution import Evolution
from ergm.samplers.evolving.lengths import measure
from ergm.samplers.evolving.parts import Parts
from ergm.samplers.evolving.runs import Process, Run
from ergm.samplers.evolving.updates import State
from ergm.samplers.phases.search import candidates, weigh_phases
from ergm.statistics.base import Statistic
from ergm.statistics.edges import Edges
from ergm.statistics.operators import expand
from ergm.statistics.vocabulary import as_statistics

# A constant, so that the runs do not depend on the number of threads.
_MOST_TASKS = 48


def evolve(
    model: GeneralModel,
    steps: int,
    runs: int = 1,
    *,
    monitor: Any = None,
    update: Callable[[State], Any] | None = None,
    keep: str = "ties",
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = True,
    rng: Seed = None,
) -> Evolution:
    """Draw wave after wave from a `TemporalModel`.

    Parameters
    ----------
    model
        A `TemporalModel`, such as the `model` of a fit to a series or to a duration.
    steps, runs
        The number of waves in a run, and of independent runs from the same start.
    monitor
        A formula for the statistics to record at each step, which may hold ``mean.age`` and the
        like. By default they are the edges and the terms within the model's operators.
    update
        A function that is called after each step with a `State`, and may change its `nodes`. If it
        returns a dict of numbers, they are recorded too.
    keep
        "ties" keeps each change, from which graphs and spells follow. "statistics" does not.
    workers, executor, progress, rng
        As for `ergm.sample`. Each run is one thread's or one worker's job.

    Examples
    --------
    >>> import ergm
    >>> model = ergm.TemporalModel(100, "Form(~edges) + Persist(~edges)", [-6, 2])
    >>> run = ergm.evolve(model, steps=50, runs=200, rng=1)
    >>> int(round(run.statistics.edges[:, 50].mean(), -1))
    100
    """
    past = model.network.past if isinstance(model, GeneralModel) else None
    if past is None or past.is_observed:
        raise InputError(
            f"evolve takes an ergm.TemporalModel, not {type(model).__name__}. Make one, or use the "
            "model of a fit to a series: ergm.evolve(fit.model, steps)."
        )
    if not (update is None or callable(update)):
        raise InputError(f"update must be a function of the state, not {update!r:.60}.")
    steps, runs = whole_number(steps, "steps", 1), whole_number(runs, "runs", 1)
    keeps_ties = one_of(keep, "keep", ["ties", "statistics"]) == "ties"
    require_single_changes(model)
    process = Process(model, steps, _monitored(model, monitor), update, keeps_ties)
    with Resources.open(rng, workers, progress, executor) as resources:
        size = 8.0 * steps * runs * (2 * len(process.first[1]) + 8)
        memory.require(size, f"{runs:,} runs of {steps:,} steps", "Take fewer.")
        chain = process.chain(resources.rng)
        counts = threads.interruptibly(lambda: measure(chain, steps * runs))
        require_one_phase(model, counts, resources)
        size = 16.0 * steps * runs * counts.sum(axis=1).mean() * keeps_ties
        memory.require(size, "Keeping every change", "Pass keep='statistics'.")
        tuning = threads.interruptibly(lambda: process.piloted(chain, runs))
        return Evolution(model, steps, _run_all(process, tuning, runs, resources), keeps_ties)


def _monitored(model: ERGM, given: Any) -> tuple[Statistic, ...]:
    parts = Parts.of(model, 1)
    if given is not None:
        return expand(as_statistics(given), parts.network, summary=True)
    own = {tuple(part.names): part.statistic for part in parts.parts}
    return tuple(({("edges",): Edges()} | own).values())


def require_single_changes(model: ERGM) -> None:
    """Refuse constraints under which a tie cannot form or end by itself."""
    if model.space.lower is not None or model.space.has_one_size:
        raise InputError(
            "Over many steps, the constraints may fix dyads and bound degrees from above, but not "
            "from below, nor fix them or the number of edges. For one step, use ergm.sample."
        )


def require_one_phase(model: ERGM, counts: np.ndarray, resources: Resources) -> None:
    """Refuse a model whose next wave lies far from those with these numbers of changes."""
    network = model.network
    if not any(candidates(model, network.edges, resources.rng)):
        return
    sizes = len(network.edges) + counts[:, 1] - counts[:, 0]
    for graph, *_ in weigh_phases(model, resources).graphs:
        if abs(len(graph.edges()) - sizes.mean()) > 8 * sizes.std() + 5:
            raise DegeneracyError(
                f"The model is degenerate: one step can go from {len(network.edges):,} edges to "
                f"about {len(graph.edges()):,}, and not only to {sizes.mean():,.0f}. Weaken its "
                "coefficients, or replace triangles and stars by gwesp and gwdegree.",
                model,
                graph,
            )


def _run_all(process: Process, tuning: Tuning, runs: int, resources: Resources) -> list[Run]:
    seeds, progress, size = split(resources.rng, runs), resources.progress, -(-runs // _MOST_TASKS)
    executor, lanes = resources.executor, resources.lanes(runs)
    pickled = executor and executors.PickledOnce(process, [process.model.network])

    def run_some(first: int) -> list[Run]:
        if executor is None:
            return process.run_each(tuning, seeds[first : first + size], progress)
        found = executors.call(executor, _task, pickled, tuning, seeds[first : first + size])
        progress.advance(len(found) * process.steps)
        return found

    # A user's function need not be safe on threads, and would hold the GIL anyway.
    lanes = 1 if process.update and executor is None else lanes
    progress.stage("Evolving", runs * process.steps)
    return [run for some in threads.run_each(run_some, range(0, runs, size), lanes) for run in some]


def _task(
    pickled: executors.PickledOnce[Process], tuning: Tuning, seeds: list[np.random.Generator]
) -> list[Run]:
    return pickled.open().run_each(tuning, seeds, Progress())
