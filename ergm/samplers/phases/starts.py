"""Starting graphs within a space. Under bounds only moves can find them, so chains do."""

from collections.abc import Sequence

import numpy as np

from ergm.models.base import ERGM
from ergm.models.bound import BoundModel
from ergm.network.compact import CompactGraph, EdgeList
from ergm.runtime.resources import Resources
from ergm.samplers.base import Sampler
from ergm.samplers.phases.ends import dense_end, even_density
from ergm.samplers.running.burn_in import WatchedEnsemble
from ergm.samplers.toggling.metropolis import Metropolis
from ergm.samplers.valued.phases import low_start
from ergm.statistics import Edges
from ergm.statistics.covariates import ties_as_covariate
from ergm.statistics.terms import Terms


def ends_of(model: ERGM, sampler: Sampler, rng: np.random.Generator) -> Sequence[CompactGraph]:
    """Two graphs of the model's space that lie far apart."""
    observed = EdgeList(model.network, model.network.edges)
    if model.space.dyad_independent:
        return sampler.ends(model, rng)
    if model.space.has_one_size:
        return observed, pulled(model, observed, rng)
    density = min(dense_end(model, rng), 0.999)
    return [pulled(model, observed, rng, pull) for pull in (-20, np.log(density / (1 - density)))]


def sparse_start(model: ERGM, rng: np.random.Generator) -> CompactGraph:
    """A random graph of the space, at the lowest density that the model holds."""
    space, network = model.space, model.network
    if network.is_valued:
        return low_start(model, rng)
    density = 0.5 if space.has_one_size else np.clip(even_density(model, 0.0, rng), 1e-12, 0.999)
    if not space.dyad_independent:
        return pulled(model, EdgeList(network, network.edges), rng, np.log(density / (1 - density)))
    ties = space.random_dyads(density, rng)
    return EdgeList(network, np.concatenate([space.fixed_edges, ties]))


def pulled(
    model: ERGM,
    start: CompactGraph,
    rng: np.random.Generator,
    log_odds: float = 0.0,
    towards: np.ndarray | None = None,
) -> CompactGraph:
    """Where a chain gets if every tie has these log-odds, and the edges `towards` far higher."""
    network, aims = (
        model.network,
        [] if towards is None else [ties_as_covariate(model.network, towards)],
    )
    parameters = np.array([log_odds - 5 * len(aims)] + [12.0] * len(aims))
    puller = BoundModel(Terms([Edges(), *aims], network), model.space, parameters)
    ensemble = WatchedEnsemble(puller, Metropolis(), [start], Resources(rng))
    # A given edge is seldom proposed.
    ensemble.burn(32 + len(aims) * min(20 * network.n, int(2e7 / ensemble.sweep_cost)))
    return ensemble.snapshots()[0]
