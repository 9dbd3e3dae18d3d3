"""Phases that hold a clique, a hub or complete blocks between two or three sides.

A structure grows node by node, within the degree bounds. It is a candidate if it is costly to
begin, so that chains would not find it, but pays for itself once it is large.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from ergm.models.base import ERGM
from ergm.network.compact import EdgeList
from ergm.network.compiled_space import Space
from ergm.network.graph import Graph
from ergm.network.network import Network
from ergm.network.space import SampleSpace
from ergm.numerics import entropy
from ergm.runtime import threads
from ergm.runtime.compiling import compiled
from ergm.runtime.compiling.machine import pointer_to, wide
from ergm.samplers.phases.blocks import MOST_EDGES
from ergm.samplers.phases.candidate import Candidate
from ergm.samplers.phases.regions import Regions
from ergm.statistics.terms import Changes, Terms

#: From a number of nodes, the pairs of their places in the order in which they are tied.
Shape = Callable[[int], np.ndarray]

_FIRST_SIZE, _POOL = 24, 60
_MOST_VALUES = 10_000_000
# In log-weight: what a structure must cost to begin and to undo, and may cost in all.
_LEAST_BARRIER, _LEAST_HOLD, _MOST_COST = 3.0, 6.0, 12.0
_AMPLE_GAIN = 5000.0
_ENTROPY_PER_EDGE = 0.2


def grown_candidates(
    model: ERGM, regions: list[Regions], home: np.ndarray, rng: np.random.Generator
) -> Iterator[Candidate]:
    """The graph `home` with each structure that may hold its own."""
    space, orders = model.space, [_by_affinity(model, home, rng)]
    if not space.dyad_independent:
        # No region can be filled at will, so its cliques are grown too.
        orders += [np.concatenate(each.members[::-1]) for each in regions if len(each.sizes) > 1]
    price = _price(model, home)
    for order in orders:
        for shape in _shapes(model)[: None if order is orders[0] else 1]:
            if len(structure := _grown(model, _alternating(model.network, order), shape, price)):
                yield _implanted(model, structure, home, rng)


def _shapes(model: ERGM) -> list[Shape]:
    network, upper = model.network, model.space.upper
    reach = network.n if upper is None else 2 * int(np.median(upper.max(axis=0))) + 2

    def clique(size: int) -> np.ndarray:
        later = np.repeat(np.arange(size), counts := np.arange(size).clip(0, reach))
        return np.column_stack([np.arange(len(later)) - np.cumsum(counts)[later] + later, later])

    def bipartite(size: int) -> np.ndarray:
        pairs = (pairs := clique(size))[pairs.sum(axis=1) % 2 == 1]
        return np.where(pairs[:, :1] % 2, pairs[:, ::-1], pairs)

    def cyclic(size: int) -> np.ndarray:
        pairs = (pairs := clique(size))[np.diff(pairs)[:, 0] % 3 > 0]
        return np.where(np.diff(pairs) % 3 == 1, pairs, pairs[:, ::-1])

    def hub(size: int) -> np.ndarray:
        return np.column_stack([np.zeros(size - 1, int), np.arange(1, size)])

    def returned(shape: Shape) -> Shape:
        return lambda size: shape(size)[:, [0, 1, 1, 0]].reshape(-1, 2)

    if network.modes is not None:
        return [bipartite, hub, lambda size: hub(size - 1) + 1]
    if network.directed:
        inward = [lambda size: hub(size)[:, ::-1]]
        return [returned(clique), clique, bipartite, cyclic, returned(hub), hub, *inward]
    return [clique, bipartite, hub]


def _by_affinity(model: ERGM, home: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The nodes, beginning with a group that the dyad-independent terms draw together."""
    network = model.network
    degrees = np.bincount(home.ravel(), minlength=network.n) + rng.random(network.n)
    order = _alternating(network, np.argsort(-degrees))
    pool, size = order[:_POOL], min(_POOL, network.n)
    dyads = network.oriented(pool[np.indices((size, size)).reshape(2, -1).T])
    odds = np.full(len(dyads), -50.0)
    free = model.space.is_free(dyads)
    odds[free] = model.log_odds(model.terms.independent_changes(dyads[free])).clip(-50, 50)
    odds = odds.reshape(size, size) - 1e-6 * np.arange(size)
    pull = np.sort(odds, axis=1)[:, -8:].sum(axis=1) * 1e-3
    chosen = []
    for _ in range(size):
        chosen.append(node := int(pull.argmax()))
        pull = pull + np.where(odds[node] > -50, odds[node] + odds[:, node], -50)
        pull[node] = -np.inf
    return np.concatenate([pool[chosen], order[_POOL:]])


def _alternating(network: Network, order: np.ndarray) -> np.ndarray:
    """The order with the two modes in turn, if there are two."""
    if network.modes is None:
        return order
    modes = network.modes[order]
    ranks = np.where(modes, np.cumsum(modes), np.cumsum(1 - modes))
    return order[np.argsort(2 * ranks + modes, kind="stable")]


def _price(model: ERGM, home: np.ndarray) -> float:
    """Where edges are limited, about the least log-weight that one gives up by leaving `home`."""
    space, terms = model.space, model.terms
    edges = len(home) - len(space.fixed_edges)
    if not (space.has_one_size and edges):
        return 0.0
    gain = (terms.evaluate(home) - terms.evaluate(space.fixed_edges)) @ model.weights
    return float(gain / edges + math.log(space.free_count / edges) / 2)


def _grown(model: ERGM, order: np.ndarray, shape: Shape, price: float) -> np.ndarray:
    """The edges of the best structure of this shape, or none."""
    network, space, terms = model.network, model.space, model.terms
    most = min(max(MOST_EDGES, len(network.edges)), _MOST_VALUES // len(terms))
    most = len(network.edges) - len(space.fixed_edges) if space.has_one_size else most
    size, last_slope = _FIRST_SIZE, 0.0
    while True:
        places = shape(min(size, len(order)))
        dyads = network.oriented(order[places]).astype(np.int32)
        graph, changes, _ = terms.build(space.fixed_edges, dyads[:most])
        rows, added = np.empty((min(most, len(dyads)), len(terms))), np.zeros(len(dyads), bool)
        arguments = _grow, changes, graph, space.compiled, dyads, rows, added
        threads.interruptibly(lambda: graph.run(*arguments), brief=size == _FIRST_SIZE)  # noqa: B023
        rows, count = rows[: added.sum()], int(added.sum())
        gains = rows @ model.weights - price
        if size >= len(order) or count == most or len(dyads) > 4 * most:
            break
        # In a large network, `blocks` finds how far such a structure would go on to grow.
        if space.dyad_independent and space.free_count > MOST_EDGES and gains.sum() > _AMPLE_GAIN:
            break
        dependent = (rows * ~terms.independent_columns) @ model.weights
        late, slope = _trend(gains, dependent, places.max(axis=1)[added] / size)
        # A rise that slows as the structure grows is that of a weighted count levelling off.
        room = len(order) / size if slope > last_slope else min(len(order) / size, 3)
        if late + slope * room <= 0:
            break
        last_slope = slope
        size *= 3
    totals = np.cumsum(np.append(0.0, gains))
    holds = totals - np.minimum.accumulate(totals)
    best = int(holds.argmax())
    begins = totals[best] - holds[best] < -_LEAST_BARRIER or not space.dyad_independent
    pays = totals[best] + _ENTROPY_PER_EDGE * best > -_MOST_COST * space.dyad_independent
    return dyads[added][: best * bool(begins and pays and holds[best] > _LEAST_HOLD)]


def changes_as_added(terms: Terms, space: SampleSpace, dyads: np.ndarray) -> np.ndarray:
    """The change statistics of each dyad that has room, as they are added in turn."""
    graph, changes, _ = terms.build(
        space.fixed_edges, dyads := np.ascontiguousarray(dyads, np.int32)
    )
    rows, added = np.empty((len(dyads), len(terms))), np.zeros(len(dyads), bool)
    threads.interruptibly(
        lambda: graph.run(_grow, changes, graph, space.compiled, dyads, rows, added)
    )
    return rows[: added.sum()]


def _trend(gains: np.ndarray, dependent: np.ndarray, sizes: np.ndarray) -> tuple[float, float]:
    """What the latest edges gain, and how much that rises as the structure doubles.

    `sizes` is how large it was when each edge came, as a share of its size now.
    """
    middle, late = (sizes >= 0.5) & (sizes < 0.75), sizes >= 0.75
    if not (middle.any() and late.any()):
        return math.inf, 0.0
    return gains[late].mean(), max(0.0, 4 * (dependent[late].mean() - dependent[middle].mean()))


def _implanted(
    model: ERGM, structure: np.ndarray, home: np.ndarray, rng: np.random.Generator
) -> Candidate:
    """The structure, with as many of the other ties as the constraints allow."""
    network, space = model.network, model.space
    others = rng.permutation(home[~network.among(home, structure)])
    if space.dyad_independent:
        # The ties among its own nodes could spoil it.
        touched = np.bincount(structure.ravel(), minlength=network.n) > 2
        others = others[~touched[others].all(axis=1)]
    dyads = np.concatenate([structure, others]).astype(np.int32)
    most = len(home) - len(space.fixed_edges) if space.has_one_size else len(dyads)
    graph, changes, statistics = model.terms.build(space.fixed_edges, dyads[:most])
    rows, added = np.zeros((most, len(statistics))), np.zeros(len(dyads), bool)
    arguments = _grow, changes, graph, space.compiled, dyads, rows, added
    threads.interruptibly(lambda: graph.run(*arguments))
    edges, changed = graph.copy_edges(), len(structure) + len(home) - len(others)
    return Candidate(
        EdgeList(network, edges),
        statistics + rows.sum(axis=0),
        places=_places(network, structure, rng),
        replaced=changed * entropy(min(0.5, (len(home) - len(others) + 1) / changed)),
        allowed=space.holds(edges),
    )


def _places(network: Network, structure: np.ndarray, rng: np.random.Generator) -> float:
    """At most the log of the ways to lay the structure on the nodes, whose twins can swap."""
    marks = rng.integers(2**30, size=network.n)
    links = network.from_keys(np.union1d(*map(network.keys, (structure, structure[:, ::-1]))))
    partners = np.bincount(links[:, 0], marks[links[:, 1]], network.n)
    sizes = [np.unique(key, return_counts=True)[1] for key in (partners, partners + marks)]
    twins = sum(math.lgamma(size + 1) for counts in sizes for size in counts[counts > 1])
    return max(math.lgamma(network.n + 1) - twins, 0.0)


@compiled
def _grow(
    changes: Changes,
    graph: Graph,
    space: Space,
    dyads: np.ndarray,
    rows: np.ndarray,
    added: np.ndarray,
) -> None:
    """Add each dyad that has room, until `rows` is full of their change statistics."""
    count = 0
    for index in range(len(dyads)):
        if count == len(rows) or graph.halted():
            return
        i, j = wide(dyads[index, 0]), wide(dyads[index, 1])
        if space.frees(i, j) and space.has_room(graph, i, j) and not graph.has_edge(i, j):
            changes.write(graph, i, j, pointer_to(rows[count]))
            graph.add(i, j)
            added[index], count = True, count + 1
