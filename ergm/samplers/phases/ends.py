"""Starting graphs at opposite ends of a model's space."""

import numpy as np

from ergm.models.base import ERGM
from ergm.network.compact import CompactGraph, EdgeList
from ergm.samplers.phases.blocks import settled_densities
from ergm.samplers.phases.regions import Regions
from ergm.samplers.valued.phases import valued_ends

# With no more dyads than this, the complete graph is a cheap start.
_FEW_DYADS = 2000


def opposite_ends(model: ERGM, rng: np.random.Generator) -> list[CompactGraph]:
    """The sparsest graph, and one denser than the model's. Bounds on degrees are ignored."""
    if model.network.is_valued:
        return valued_ends(model, rng)
    space = model.space
    density = 1.0 if space.free_count <= _FEW_DYADS else dense_end(model, rng)
    dense = np.concatenate([space.fixed_edges, space.random_dyads(density, rng)])
    return [EdgeList(model.network, space.fixed_edges), EdgeList(model.network, dense)]


def dense_end(model: ERGM, rng: np.random.Generator) -> float:
    """A density above that at which random graphs settle from above."""
    least = (len(model.network.edges) + model.n) / max(model.space.free_count, 1)
    return min(1.0, max(2 * even_density(model, 1.0, rng), least))


def even_density(model: ERGM, start: float, rng: np.random.Generator) -> float:
    """The density at which a random graph settles from `start`, which is 0 or 1."""
    whole = Regions(np.zeros(model.n, np.int32), ("",))
    return float(settled_densities(model, whole, model.space.fixed_edges, start, rng)[0])
