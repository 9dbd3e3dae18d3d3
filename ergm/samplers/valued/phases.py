"""Starts and candidate phases for valued ties.

Some dyads are set to extreme values and then drawn again and again from their laws. If they settle
apart from above and from below, there are two phases.
"""

import math
from collections.abc import Iterator

import numpy as np

from ergm.models.base import ERGM
from ergm.models.valued.laws import ROUGH, DyadLaws
from ergm.network.compact import CompactGraph, EdgeList, Ties, as_graph
from ergm.network.network import Network
from ergm.numerics import expit
from ergm.runtime.streams import Random
from ergm.samplers.phases.candidate import Candidate, RandomBlock
from ergm.samplers.phases.regions import regions_of

_FEW_DYADS, _PROBES = 2000, 200
_MOST_SWEEPS, _MOST_LEVELS, _SMALL_CLIQUE = 16, 200, 8
_MOST_NODES, _MOST_NODES_IF_TRIADIC = 120, 40


def extreme_values(network: Network) -> list[float]:
    """The ends of the reference, or values far beyond the network's. The higher comes first."""
    reference, far = network.reference, 10 * np.abs(network.typical_values).max() + 10
    assert reference is not None
    ends = np.array([reference.high, reference.low])
    return np.where(np.isinf(ends), ends.clip(-far, far).round(), ends).tolist()


def _laws(model: ERGM, ties: Ties) -> DyadLaws:
    limit = 1e4 * abs(extreme_values(model.network)[0]) + 1e4
    return DyadLaws(model.terms, ties, ROUGH).at(model.parameters, model.support, limit)


def _with(graph: CompactGraph, dyads: np.ndarray, value: float) -> EdgeList:
    """The graph with one value on these dyads."""
    return graph.taken(~graph.network.among(graph.edges(), dyads)).plus(dyads, value)


def low_start(model: ERGM, rng: np.random.Generator) -> CompactGraph:
    """A graph of about the density and values that the model gives, coming from no ties."""
    space, random = model.space, Random.seeded_by(rng)
    laws = _laws(model, space.fixed_edges)
    probes = space.random_dyads(min(1.0, _PROBES / max(space.free_count, 1)), rng)
    density = expit(laws.describe(probes).log_odds).sum() / max(len(probes), 1)
    if space.free_count <= _FEW_DYADS or density > 0.2:
        laws.redraw(space.listed_dyads, random)
    else:
        dyads = space.random_dyads(density, rng)
        values = laws.draw_ties(dyads, random, np.arange(len(dyads)))[0]
        laws.graph.extend(dyads[values != 0], values[values != 0])
    return laws.graph.ties_on(model.network)


def valued_ends(model: ERGM, rng: np.random.Generator) -> list[CompactGraph]:
    """A graph of low values, and one that is denser and has higher values than the model's."""
    space, low = model.space, low_start(model, rng)
    count = 2 * max(len(low.edges()), len(model.network.edges)) + model.n
    dense = space.random_dyads(min(1.0, max(count, _FEW_DYADS) / max(space.free_count, 1)), rng)
    laws = _laws(model, _with(low, dense, extreme_values(model.network)[0]))
    # That takes away what infinite coefficients forbid, and values that only slow a chain.
    values = laws.draw_ties(dense, Random.seeded_by(rng), np.arange(len(dense)))[0]
    return [low, EdgeList(model.network, space.fixed_edges).plus(dense, values)]


def least_weight(model: ERGM, graph: CompactGraph, rng: np.random.Generator) -> float:
    """A lower bound on the log Z of the graphs around this one."""
    laws = _laws(model, graph)
    dyads = graph.edges()[model.space.is_free(graph.edges())]
    found = _redrawn(model, laws, dyads, Random.seeded_by(rng))
    return float(found.statistics @ model.weights) + found.entropy


def _redrawn(model: ERGM, laws: DyadLaws, dyads: np.ndarray, random: Random) -> Candidate:
    """The law of one more sweep over the dyads."""
    network, entropy = model.network, laws.redraw(dyads, random)
    graph = laws.graph.ties_on(network)
    entropy += network.log_reference(graph.taken(~network.among(graph.rows, dyads)).values())
    return Candidate(graph, model.terms.evaluate(graph), entropy)


def valued_candidates(model: ERGM, home: Ties, rng: np.random.Generator) -> Iterator[Candidate]:
    """The graph `home` with the ties of some nodes turned to another phase."""
    network, space, random = model.network, model.space, Random.seeded_by(rng)
    graph = as_graph(network, home)
    groups = [nodes for regions in regions_of(model) for nodes in regions.members]
    everyone, *levels = sorted(groups, key=len, reverse=True) or [np.arange(network.n)]
    # Under centred terms, values may be high among some of the nodes though not among all.
    for nodes in everyone, np.sort(rng.permutation(everyone)[: len(everyone) // 2]):
        yield from _among(model, graph, nodes, rng)
    # A level has no phase if a larger one has none in which a small clique weighs the same.
    plain = set()
    for nodes in levels[:_MOST_LEVELS]:
        clique = space.random_dyads(1.0, rng, nodes[:_SMALL_CLIQUE])
        values = np.full(len(clique), network.typical_values[-1])
        weight = round(model.terms.evaluate(EdgeList(network, clique, values)) @ model.weights, 2)
        if weight not in plain:
            yield from (found := [*_among(model, graph, nodes, rng)])
            plain |= set() if found else {weight}
    hub = np.full(network.n, graph.degrees().sum(axis=0).argmax(), np.int32)
    star = np.column_stack([hub, np.arange(network.n, dtype=np.int32)])
    star = np.concatenate([star, star[:, ::-1]]) if network.directed else network.oriented(star)
    yield from _settled(model, graph, star[space.is_free(star)], random, math.log(network.n))


def _among(
    model: ERGM, home: CompactGraph, nodes: np.ndarray, rng: np.random.Generator
) -> Iterator[Candidate]:
    """Other phases of the ties among these nodes. Of many with few ties, only some are tried."""
    most = _MOST_NODES_IF_TRIADIC if model.terms.hints["triadic"] else _MOST_NODES
    inside, places = np.isin(home.edges(), nodes).all(axis=1).sum(), 0.0
    if len(nodes) > most and 10 * inside <= len(nodes) ** 2:
        yield from _extrapolated(model, nodes, rng)
        places = most // 2 * math.log(len(nodes) / (most // 2))
        nodes = np.sort(rng.choice(nodes, most // 2, replace=False))
    dyads = model.space.random_dyads(1.0, rng, nodes)
    yield from _settled(model, home, dyads, Random.seeded_by(rng), places)


def _settled(
    model: ERGM, home: CompactGraph, dyads: np.ndarray, random: Random, places: float
) -> Iterator[Candidate]:
    """Where the dyads stay if they start at either extreme, unless that is one place, or `home`."""
    if len(dyads) < 2:
        return
    pair = [_laws(model, _with(home, dyads, value)) for value in extreme_values(model.network)]
    gaps = []
    for _ in range(_MOST_SWEEPS):
        for laws in pair:
            laws.redraw(dyads, random)
        high, low = (laws.graph.values_of(dyads) for laws in pair)
        gaps.append(gap := float(np.mean(high - low)))
        if gap <= 3 * np.std(high - low) / math.sqrt(len(dyads)):
            return
        if len(gaps) > 5 and gap > 0.85 * gaps[-4]:
            break
    at_home = _laws(model, home)
    own = at_home.graph.values_of(dyads)
    replaced = -at_home.describe(dyads).log_probabilities.sum()
    for laws, values in zip(pair, (high, low)):
        if abs(np.mean(values - own)) > gap / 3:
            found = _redrawn(model, laws, dyads, random)
            # Only a probability bounds what the dyads that were replaced can have weighed.
            share = replaced if model.network.has_zeros else np.inf
            yield Candidate(found.graph, found.statistics, found.entropy, 0.0, places, share)


def _extrapolated(model: ERGM, nodes: np.ndarray, rng: np.random.Generator) -> Iterator[Candidate]:
    """A clique of one value on nodes too many to try, if it seems to outweigh no ties.

    What its mean tie adds is measured in three small cliques, and goes on as a power of their size.
    """
    network, space, terms = model.network, model.space, model.terms
    assert network.reference is not None
    order, sizes = rng.permutation(nodes), (8, 16, 32)
    cliques = [space.random_dyads(1.0, rng, np.sort(order[:size])) for size in sizes]
    if not (network.has_zeros and all(map(len, cliques))):
        return
    count = space.count_within(np.isin(np.arange(network.n), nodes) - 1, 1)[0]
    found, empty = [], terms.evaluate(space.fixed_edges[:0])
    for value in {*network.typical_values[::2].tolist(), *extreme_values(network)} - {0.0}:
        small, medium, large = (
            (terms.evaluate(EdgeList(network, x, np.full(len(x), value))) - empty) / len(x)
            for x in cliques
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            powers = np.round(2 * np.log2((large - medium) / (medium - small))) / 2
        powers = np.nan_to_num(powers, posinf=0) * ~terms.independent_columns
        further = ((len(nodes) / sizes[-1]) ** powers - 1) / (1 - 0.5**powers).clip(0.1)
        each = large + np.where(powers > 0, further, 0) * (large - medium)
        graph = RandomBlock(network, space, nodes, 1.0, 0, value)
        statistics, entropy = empty + count * each, count * network.log_reference(np.array([value]))
        doubt = 0.1 * count * np.abs(each * model.weights).sum()
        found.append(Candidate(graph, statistics, entropy, doubt))
    best = max(found, key=lambda guess: guess.lead(model, empty))
    if best.lead(model, empty) > 0:
        yield best
