"""`ergm.sample`: draws that are right without tuning."""

from concurrent.futures import Executor
from contextlib import suppress
from pathlib import Path
from typing import Any, cast, get_args

import attrs

from ergm.errors import one_of, whole_number
from ergm.models.base import ERGM, require_model
from ergm.runtime.resources import CHAINS, Resources
from ergm.runtime.streams import Seed
from ergm.samplers.base import Batch, Keep, Sampler
from ergm.samplers.choice import choose_sampler
from ergm.samplers.draws import Draws
from ergm.samplers.enumeration import ExactEnumeration
from ergm.samplers.graph_lists import can_list
from ergm.samplers.phases.search import WeighedPhases, has_candidates, weigh_phases
from ergm.samplers.phases.symmetry import relabelled
from ergm.samplers.running.burn_in import Disagreement
from ergm.samplers.running.plan import Plan, initial_graph, require_room, starts_of


def sample(
    model: ERGM,
    draws: int = 1,
    *,
    sampler: Sampler | None = None,
    chains: int = CHAINS,
    burn_in: int | None = None,
    thin: int | None = None,
    initial: Any = None,
    keep: Keep = "graphs",
    workers: int | None = None,
    executor: Executor | None = None,
    checkpoint: str | Path | None = None,
    progress: bool = True,
    rng: Seed = None,
) -> Draws:
    """Draw nearly independent graphs from a model.

    Parameters
    ----------
    model
        The model.
    draws
        The number of graphs, over all chains.
    sampler
        By default, the fastest that is right for the model.
    chains
        The number of chains. They start in turn from a sparse and a dense graph.
    burn_in
        Sweeps before sampling begins. By default, chains run until those from opposite ends
        agree; if they never do, that is an error.
    thin
        Sweeps from one draw to the next. By default it is set from the autocorrelation.
    initial
        A graph from which all chains start.
    keep
        "graphs", "degrees" or "statistics". Each includes those after it.
    workers
        The number of threads, by default one for each core. Draws do not depend on it.
    executor
        A `concurrent.futures.Executor`, or a Dask client, on which to run the chains.
        Draws do not depend on it.
    checkpoint
        A folder in which to record the work. The same call then resumes where it was stopped.
    progress
        Whether a long run shows a progress bar.
    rng
        A seed or a NumPy generator.

    Raises
    ------
    ConvergenceError
        If `burn_in` is not given and the chains cannot be made to agree.

    Examples
    --------
    >>> import ergm
    >>> draws = ergm.sample(ergm.TwoStarModel(300, 0.25, 0.25), 100, rng=1)
    >>> round(float(draws.densities.mean()), 2), draws.graph(0).number_of_nodes()
    (0.72, 300)
    """
    require_model(model, "sample")
    draws = whole_number(draws, "draws", 1)
    chains = min(whole_number(chains, "chains", 1), draws)
    burn_in = None if burn_in is None else whole_number(burn_in, "burn_in")
    thin = None if thin is None else whole_number(thin, "thin", 1)
    keep = cast(Keep, one_of(keep, "keep", get_args(Keep.__value__)[:-1]))
    may_list = sampler is None and can_list(model)
    # Each of many small networks may have two phases, which chains would not weigh together.
    if may_list and len(model.network.blocks) > 1 and not model.dyad_independent:
        sampler = ExactEnumeration()
    sampler = choose_sampler(model, sampler)
    require_room(model, sampler, draws, keep, model.typical_edge_count)
    plan = Plan(model, sampler, chains, burn_in, thin, keep)
    with Resources.open(rng, workers, progress, executor, checkpoint) as resources:
        if burn_in is not None or sampler.knows_phases(model):
            return plan.draw(draws, starts_of(plan, initial, resources.rng), resources)
        if initial is not None:
            initial_graph(model, initial)
        if may_list:
            return _by_chains_or_list(plan, draws, initial, resources)
        weighed = weigh_phases(model, resources)
        try:
            return _from_phases(plan, weighed, draws, initial, resources)
        except Disagreement as error:
            if (
                weighed.graphs
                or not (weighed := weigh_phases(model, resources, error.graphs)).graphs
            ):
                raise
        return _from_phases(plan, weighed, draws, initial, resources)


def _by_chains_or_list(plan: Plan, draws: int, initial: Any, resources: Resources) -> Draws:
    """Draws from a tiny network: by chains, or with several phases from a list of all graphs."""
    if not has_candidates(plan.model, resources.rng):
        with suppress(Disagreement):
            return plan.draw(draws, starts_of(plan, initial, resources.rng), resources)
    plan = attrs.evolve(plan, sampler=ExactEnumeration())
    return plan.draw(draws, starts_of(plan, None, resources.rng), resources)


def _from_phases(
    plan: Plan, weighed: WeighedPhases, draws: int, initial: Any, resources: Resources
) -> Draws:
    """Draws from each phase by its share, in a random order."""
    model, keep, rng = plan.model, plan.keep, resources.rng
    # Only a statistic without weight can tell where a structure stands.
    moves = weighed.roams and (keep != "statistics" or not model.parameters.all())
    plan = attrs.evolve(plan, keep="graphs") if moves else plan
    if weighed.shares is None:
        starts = [each[0] for each in weighed.graphs] * plan.chains or starts_of(plan, initial, rng)
        parts = [plan.draw(draws, starts, resources)]
    else:
        parts = [
            plan.draw(
                count, graphs * -(-max(plan.chains, 2) // len(graphs)), resources, whole=False
            )
            for graphs, count in zip(
                weighed.graphs, rng.multinomial(draws, weighed.shares).tolist()
            )
            if count
        ]
    batch = Batch.joined([part.batch for part in parts])
    batch = batch.taken(rng.permutation(draws)) if len(parts) > 1 else batch
    batch = relabelled(model, batch, keep, rng) if moves else batch
    burn_in, thin = max(part.burn_in for part in parts), max(part.thin for part in parts)
    return Draws(model, plan.sampler, burn_in, thin, plan.lengths(draws), batch)
