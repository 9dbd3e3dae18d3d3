"""`ergm.log_partition`: picks the way to log Z."""

import math

import numpy as np

from ergm.errors import InputError
from ergm.inference.two_star.integral import two_star_log_partition
from ergm.models.base import ERGM, require_model
from ergm.numerics import LogValue
from ergm.runtime import threads
from ergm.runtime.resources import Resources
from ergm.runtime.streams import Seed, split
from ergm.samplers.graph_lists import GraphLists, can_list
from ergm.samplers.partition.reference import independent_log_partition
from ergm.samplers.phases.phase import Phase, total_weight
from ergm.samplers.phases.search import weigh_phases
from ergm.samplers.phases.tempering import Basin, Tempering, weighty_basins
from ergm.samplers.sample import sample

_CLIMBS = 500


def log_partition(
    model: ERGM, *, workers: int | None = None, progress: bool = True, rng: Seed = None
) -> LogValue:
    """log Z, the log of the sum of exp(H) over the model's graphs.

    It is exact for dyad-independent models and tiny networks. Otherwise it is estimated by
    path sampling. Infinite coefficients only limit the graphs that the sum runs over.

    Returns
    -------
    LogValue
        With the attributes `value` and `se`, its Monte Carlo standard error.

    Examples
    --------
    >>> import ergm
    >>> round(ergm.log_partition(ergm.TwoStarModel(6, 0.25, 0.25)).value, 6)
    11.958419
    """
    require_model(model, "log_partition")
    terms, space, parameters = model.terms, model.space, model.parameters
    with Resources.open(rng, workers, progress) as resources:
        if space.dyad_independent and not parameters[~terms.independent_columns].any():
            return LogValue(independent_log_partition(model, resources))
        if can_list(model):
            totals = GraphLists.of_model(model).within(model.support).law(model.weights)[1]
            return LogValue(float(totals.sum() + terms.observed @ model.weights))
        if not space.dyad_independent:
            raise InputError(
                "log Z needs the number of graphs that meet the degree or edge-count constraints, "
                "which can only be found by listing them. Fits under such constraints report the "
                "log-likelihood relative to the uniform law."
            )
        if known_sum := two_star_log_partition(model, resources):
            return known_sum
        if Tempering().objection(model) is None and len(basins := weighty_basins(model)) > 1:
            return _annealed_log_partition(basins, resources)
        if not (phases := weigh_phases(model, resources).phases):
            # This raises unless chains from opposite ends agree.
            draws = sample(model, 16, **resources.options)
            phases = [Phase(model, [], draws.batch, resources)]
        return total_weight(phases)


def _annealed_log_partition(basins: list[Basin], resources: Resources) -> LogValue:
    """The sum over phases of each one's Z, by annealed importance sampling (Neal, 2001)."""
    resources.progress.stage("Weighing the phases", len(basins) * _CLIMBS)

    def log_weights(job: tuple[Basin, np.random.Generator]) -> list[float]:
        (basin, rng), levels, works = job, 4, []
        for _ in range(5):
            levels = basin.tuned(levels, rng)
        for _ in range(_CLIMBS):
            chain, work = basin.climb(levels, rng)
            works.append(work if basin.holds(chain.edge_count) else -math.inf)
            resources.progress.advance()
        return works

    jobs = list(zip(basins, split(resources.rng, len(basins))))
    logs = np.array(threads.run_each(log_weights, jobs, resources.workers))
    totals = np.exp(logs - logs.max()).sum(axis=0)
    error = totals.std() / totals.mean() / math.sqrt(_CLIMBS)
    return LogValue(float(logs.max() + np.log(totals.mean())), float(error))
