"""A statistic summed over the networks of a union, each with its own weights."""

from collections.abc import Sequence
from contextlib import suppress

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.network.compact import EdgeList
from ergm.network.graph import Graph
from ergm.network.joining import keys_of, separated
from ergm.network.layering import Layout
from ergm.network.network import Network
from ergm.numerics import joint_codes
from ergm.runtime.compiling import Address, Addresses, Floats, Ints
from ergm.runtime.compiling.machine import keep_scalar
from ergm.statistics.base import Change, Statistic, Term, call_change, called, term_name
from ergm.statistics.curved import is_curved
from ergm.statistics.edges import Density, MeanDeg
from ergm.statistics.inputs import ANY, COMPUTED, nested, plain_settings, reads_layers
from ergm.statistics.operators import Offset, Operator, expand
from ergm.statistics.terms import Terms, Zeros
from ergm.statistics.views import NOWHERE, Route, View
from ergm.statistics.vocabulary import Statistics, as_statistics

_TRIED, _NODES_TRIED = 2, 8


class WeightedChange(Change):
    """Each change of `inner` times each weight of the dyad's network; those vary fastest."""

    inner: Change
    inner_function: Address
    size: int
    has_groups: int
    groups: Ints
    weights: Floats
    width: int

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        call_change(self.inner_function, (self.inner, graph, i, j, out))
        start = self.groups[i] * self.width if self.has_groups else 0
        for k in range(self.size - 1, -1, -1):
            value = out[k]
            for column in range(self.width):
                keep_scalar()
                out[k * self.width + column] = value * self.weights[start + column]


class ByNetworkChange(Change):
    """The change function of the network that holds the dyad."""

    groups: Ints
    functions: Addresses
    data: Addresses
    #: Tells apart the terms behind those addresses.
    identity: int

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        group = self.groups[i]
        call_change(self.functions[group], (self.data[group], graph, i, j, out))


class _Within(Route):
    start: int
    stop: int

    def image(self, graph: Graph, i: int, j: int) -> tuple[int, int]:
        if self.start <= min(i, j) and max(i, j) < self.stop:
            return i - self.start, j - self.start
        return NOWHERE


@attrs.frozen
class Summed(Operator, sums_networks=True):
    """A term computed in each layer of each network, and added up."""

    def bind(self, network: Network) -> Term:
        return in_each(self.statistic, network).term


@attrs.frozen(eq=False)
class Pooled:
    """A statistic summed over the networks, and over the layers unless it compares them.

    Attributes
    ----------
    empties
        A row for each network, of its values without edges.
    whole
        The statistic bound to the union as if that were one network, if it can be.
    """

    term: Term
    empties: np.ndarray
    whole: Term | None


def summed(
    statistic: Statistic, network: Network, weights: np.ndarray, shared: bool = True
) -> Term:
    """The statistic of each network times its row of `weights`, added up.

    Each name stands once for each column of weights. `shared` is as for `in_each`.
    """
    found = in_each(statistic, network, shared, weights.any(axis=1))
    term, groups = found.term, network.network_of
    if weights.shape[1] == 1 and (weights == 1).all():
        return term

    def change(inner: Change) -> WeightedChange:
        layout = {"size": len(term.names), "groups": groups, "width": weights.shape[1]}
        return WeightedChange(**called("inner", inner), weights=weights, has_groups=True, **layout)

    # Networks with equal weights need not be told apart.
    kinds = joint_codes(weights.T, len(weights))[groups]
    return attrs.evolve(
        term,
        names=[name for name in term.names for _ in weights.T],
        change=change(term.change),
        empty=(found.empties.T @ weights).ravel(),
        features=None if term.features is None else np.column_stack([term.features, kinds]),
        monotone=term.monotone and bool((weights >= 0).all()),
        patterns=None,
        state=term.state and (lambda graph: change(term.on(graph))),
    )


def in_each(
    statistic: Statistic, network: Network, shared: bool = True, used: np.ndarray | None = None
) -> Pooled:
    """The sum of a statistic. Most terms add up by themselves on the union, which is faster.

    If attributes are `shared`, one such as ``scale(age)`` is computed over all the networks.
    Networks that are not `used` need not have the statistic.
    """
    if network.is_mixed and not reads_layers(statistic):
        raise InputError(
            f"Some layers are directed and others are not, so {term_name(type(statistic))} must "
            "name its layers. Put it in L(), as in L(~edges, ~advice)."
        )
    sizes = np.array(network.sizes or [network.n])
    numbers = np.arange(len(sizes)) if used is None or not used.any() else np.flatnonzero(used)
    try:
        whole = Terms([statistic], network)
    except InputError as error:
        with suppress(InputError):
            if len(network.blocks) > 1 and _agree(parts := _parts(statistic, network, numbers)):
                return Pooled(_by_part(parts, network), _empties(parts, network), None)
        raise error from None
    term = whole.parts[0]
    as_it_is = Pooled(term, np.outer(sizes / network.n, whole.empty), term)
    is_plain = not any(isinstance(x, COMPUTED) or x is ANY for x in plain_settings(statistic))
    if len(network.blocks) == 1 or _is_of_nodes(statistic, term, is_plain or shared):
        return as_it_is
    # The largest networks show as well as all whether it adds up, unless it computes its own data.
    tried = numbers[np.argsort(-sizes[numbers], kind="stable")[: _TRIED if is_plain else None]]
    try:
        parts = _parts(statistic, network, tried)
    except InputError:
        return as_it_is  # It names levels, attributes or nodes that only the union has.
    if not _agree(parts):
        return as_it_is
    adds_up = parts[0].terms.names == whole.names and _adds_up(whole, parts)
    if adds_up and not (whole.empty.any() or any(part.terms.empty.any() for part in parts)):
        return as_it_is
    if len(tried) < len(numbers) and not _agree(parts := _parts(statistic, network, numbers)):
        return as_it_is
    empties = _empties(parts, network)
    if not adds_up:
        return Pooled(_by_part(parts, network), empties, term)
    is_right = np.allclose(empties.sum(axis=0), whole.empty)
    return Pooled(
        term if is_right else attrs.evolve(term, empty=empties.sum(axis=0)), empties, term
    )


def adding_up(statistics: Statistics, network: Network, summary: bool = False) -> list[Statistic]:
    """The statistics, expanded, with `Summed` around those that would see across the blocks."""
    parts = expand(as_statistics(statistics), network, summary)
    if len(network.blocks) == 1:
        return list(parts)
    return [x if _is_sum(x, network) else expand([Summed(x)], network)[0] for x in parts]


def _is_sum(statistic: Statistic, network: Network) -> bool:
    """Whether a statistic can stand as it is, with the names that it has on the union."""
    while isinstance(statistic, Offset):
        statistic = statistic.statistic
    fixed = statistic.at(statistic.default_shape) if is_curved(statistic) else statistic
    if fixed.sums_networks:
        return True
    found = in_each(fixed, network)
    return found.whole is not None and (
        found.term is found.whole or found.term.names != found.whole.names
    )


def _is_of_nodes(statistic: Statistic, term: Term, has_one_meaning: bool) -> bool:
    """Whether a term needs no trial, as each tie counts by its own nodes alone."""
    if not has_one_meaning or term.features is None or np.any(term.empty):
        return False
    return not any(isinstance(x, Density | MeanDeg) or x.names_nodes for x in nested(statistic))


@attrs.frozen(eq=False)
class _Part:
    """A statistic on the nodes from `start` on, which are those of one network or of its layer."""

    terms: Terms
    number: int
    start: int


def _parts(statistic: Statistic, network: Network, numbers: np.ndarray) -> list[_Part]:
    """The statistic on each of these networks. One without dyads is left out if it has none."""
    starts, found = np.cumsum([0, *network.sizes]).tolist(), []
    for number, member in zip(numbers.tolist(), separated(network, numbers.tolist())):
        try:
            bound = _on_layers(statistic, member) or [Terms([statistic], member)]
        except InputError as error:
            if not member.dyad_count:
                continue
            where = f"In network {keys_of(network)[number]!r}: " if network.sizes else ""
            raise InputError(f"{where}{error}") from None
        size = member.n // len(bound)
        found += [_Part(each, number, starts[number] + k * size) for k, each in enumerate(bound)]
    return found


def _on_layers(statistic: Statistic, network: Network) -> list[Terms]:
    """The statistic on each layer; none if it needs them all."""
    if not network.layers or reads_layers(statistic):
        return []
    layout = Layout(network)
    return [Terms([statistic], layout.layer(k)) for k in range(len(network.layers))]


def _agree(parts: Sequence[_Part]) -> bool:
    return len({part.terms.names for part in parts}) == 1


def _empties(parts: Sequence[_Part], network: Network) -> np.ndarray:
    empties = np.zeros((len(network.sizes) or 1, len(parts[0].terms)))
    np.add.at(empties, [part.number for part in parts], [part.terms.empty for part in parts])
    return empties


def _adds_up(whole: Terms, parts: Sequence[_Part]) -> bool:
    """Whether, as cliques grow in a random order, nodes gain on the union what they gain apart."""
    if whole.parts[0].of_totals:
        return False
    rng, graphs, rows = np.random.default_rng(0), [], list[np.ndarray]()
    groups = np.zeros(whole.network.n, int)
    for part in parts:
        nodes = (network := part.terms.network).some_nodes(_NODES_TRIED, rng)
        dyads = np.stack(np.meshgrid(nodes, nodes), axis=-1).reshape(-1, 2)
        ends = dyads if network.modes is None else network.modes[dyads]
        is_dyad = (np.ptp(ends, axis=1) > 0) & (network.oriented(dyads) == dyads).all(axis=1)
        edges = rng.permutation(dyads[is_dyad & (np.ptp(network.block_of[dyads], axis=1) == 0)])
        graphs.append(edges + np.int32(part.start))
        own = np.zeros(network.n, int)
        own[nodes], groups[nodes + part.start] = (turn := np.arange(len(nodes))), turn + len(rows)
        ties = EdgeList(network, edges, whole.network.values_of(graphs[-1]))
        rows.extend(part.terms.gains_by(own, ties))
    found = whole.gains_by(groups, np.concatenate(graphs))
    return bool(np.allclose(found, rows, 1e-9, 1e-12 * np.abs(found).max()))


def _by_part(parts: Sequence[_Part], network: Network) -> Term:
    """The term that asks, for each dyad, the part that holds it."""
    first, terms = parts[0].terms.parts[0], []
    groups, classes = np.full(network.n, len(parts)), np.zeros(network.n, int)
    for k, part in enumerate(parts):
        nodes, inner = part.terms.network, part.terms.parts[0]
        ends = part.start, part.start + nodes.n
        view = View(network, nodes, _Within(start=ends[0], stop=ends[1]), "", ends)
        terms.append(view.term(inner))
        groups[slice(*ends)], classes[slice(*ends)] = (
            k,
            0 if inner.classes is None else inner.classes,
        )
    terms.append(Zeros(first.names).bind(network))
    identity = sum(part.terms.identity + part.start for part in parts) % 2**62

    def change(owners: list[Change]) -> ByNetworkChange:
        functions = [type(owner).addresses()["change"] for owner in owners]
        data = [owner._address_ for owner in owners]
        found = ByNetworkChange(groups=groups, functions=functions, data=data, identity=identity)
        vars(found)["owners"] = owners  # Their addresses must stay valid.
        return found

    has_classes = all(part.terms.parts[0].features is not None for part in parts)
    return attrs.evolve(
        first,
        change=change([term.change for term in terms]),
        empty=sum(part.terms.empty for part in parts),
        features=np.column_stack([classes, groups]) if has_classes else None,
        patterns=None,
        of_totals=False,
        state=terms[0].state and (lambda graph: change([term.on(graph) for term in terms])),
    )


def scaled(term: Term, factor: float) -> Term:
    """A dyad-independent term whose changes are multiplied by a number."""
    layout = {"size": len(term.names), "width": 1, "weights": [factor]}
    return attrs.evolve(term, change=WeightedChange(**called("inner", term.change), **layout))
