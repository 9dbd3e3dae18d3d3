"""Moving a structure, such as a clique, among the places where it has the same weight."""

import attrs
import numpy as np

from ergm.models.base import ERGM
from ergm.network.compact import CompactGraph, pack
from ergm.samplers.base import Batch, Keep
from ergm.samplers.phases.regions import regions_of


def _shuffled(
    model: ERGM, graph: CompactGraph, codes: np.ndarray, rng: np.random.Generator
) -> CompactGraph | None:
    """The graph with the nodes of each code shuffled, unless that changes its weight."""
    network, space, edges = model.network, model.space, graph.edges()
    columns = [codes, space.classes, *([] if space.lower is None else space.lower)]
    images = np.empty(network.n, np.int32)
    images[np.lexsort(columns)] = np.lexsort([rng.random(network.n), *columns])
    moved = network.oriented(images[edges])
    shuffled = pack(network, moved, graph.values())
    gap = (model.terms.evaluate(shuffled) - model.terms.evaluate(graph)) * (model.parameters != 0)
    return shuffled if space.holds(moved) and np.abs(gap).max() < 1e-6 else None


def is_movable(model: ERGM, graph: CompactGraph, rng: np.random.Generator) -> bool:
    """Whether any nodes can trade places in the graph without changing its weight."""
    plain = model.space.lower is None and model.support.is_whole
    return plain and all(_shuffled(model, graph, np.zeros(model.n), rng) for _ in range(5))


def relabelled(model: ERGM, batch: Batch, keep: Keep, rng: np.random.Generator) -> Batch:
    """The draws with their nodes shuffled, wherever that leaves their weight the same.

    Such a move keeps the law. Nodes trade places with any other, or else within their region.
    """
    graphs = list(batch.graphs or ())
    for regions in regions_of(model)[::-1]:
        graphs = [_shuffled(model, graph, regions.codes, rng) or graph for graph in graphs]
    batch = attrs.evolve(batch, statistics=np.array([model.terms.evaluate(g) for g in graphs]))
    if keep == "graphs":
        return attrs.evolve(batch, graphs=graphs)
    if keep == "statistics":
        return attrs.evolve(batch, graphs=None)
    return attrs.evolve(batch, graphs=None, degrees=np.array([each.degrees() for each in graphs]))
