"""Several relations on one set of nodes, as users give and get them."""

import sys
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, Self

import attrs
import numpy as np

from ergm.errors import InputError, TooLargeError, listing, repeats
from ergm.network.alignment import on_nodes
from ergm.network.columns import is_missing
from ergm.network.compact import CompactGraph
from ergm.network.convert import as_networks, from_ties
from ergm.network.joining import is_of_pairs
from ergm.network.layering import Layout, each_layer, stacked
from ergm.network.network import ABSENT, Network
from ergm.reading.relations import MAX_LAYERS, read_relations
from ergm.reading.sources import is_path
from ergm.reading.ties import FIXED_DYADS, counted
from ergm.runtime.imports import is_a
from ergm.runtime.memory import collector_paused
from ergm.spelling import folded, key


class Layers(dict[str, Any]):
    """Several relations on one set of nodes: a dict from each layer's name to its graph.

    Layers are aligned by the labels of their nodes. A node that a layer lacks has no ties in it.
    Attributes and covariates need to be given in only one layer.

    Parameters
    ----------
    layers
        A dict of networks, each as `ergm.fit` takes one. In a list, they are named "1", "2" and so
        on. For one file with all relations, or to give options, use `ergm.read_layers`.

    Examples
    --------
    >>> import ergm, networkx as nx
    >>> layers = ergm.Layers({"p": nx.path_graph(4), "q": nx.star_graph(3)})
    >>> ergm.summary(layers, "L(~edges, ~p) + L(~edges, ~p & q)").tolist()
    [3.0, 1.0]
    """

    def __init__(self, layers: Any = None, /, **named: Any) -> None:
        if isinstance(layers, list | tuple):
            layers = dict(enumerate(layers, 1))
        if not isinstance(layers, Mapping | None) or len(given := {**(layers or {}), **named}) < 2:
            raise InputError(
                "Layers takes a dict of two or more networks. For one file that holds all the "
                "relations, use ergm.read_layers."
            )
        if twice := repeats([str(name) for name in given]):
            raise InputError(f"Several layers are named {listing(twice)}. Give each its own name.")
        if all(map(is_path, given.values())):
            given = read_layers(given)
        super().__init__({str(name): layer for name, layer in given.items()})
        _ = self.joined

    def __repr__(self) -> str:
        network = self.joined
        counts = np.bincount(Layout(network).layers[network.edges[:, 0]], minlength=len(self))
        layers = ", ".join(f"{name} ({counted(k, 'edge')})" for name, k in zip(self, counts))
        return f"<Layers on {network.blocks[0]:,} nodes: {layers}>"

    @classmethod
    def of(cls, ties: CompactGraph) -> Self:
        """The layers of a graph that has some."""
        layers = cls.__new__(cls)
        for name, layer in each_layer(ties).items():
            layers[name] = layer.to_networkx()
            layers[name].graph.pop("name", None)
        return layers

    @property
    def joined(self) -> Network:
        """All layers as one network, whose nodes are (layer, label)."""
        return joined_layers(dict(zip(self, as_networks(list(self.values())))))


def as_networkx(ties: CompactGraph) -> Any:
    """A graph as users get it: `Layers` if it has some, and otherwise a NetworkX graph."""
    return Layers.of(ties) if ties.network.layers else ties.to_networkx()


def joined_layers(layers: Mapping[str, Network]) -> Network:
    """Networks as the layers of one, with their nodes aligned and their attributes shared."""
    names, networks = list(layers), list(layers.values())
    _require_layers(networks)
    order = _all_nodes(layers)
    notes = [
        f"The layer {name} lacks {counted(len(order) - each.n, 'node')} of the others. They count "
        "as having no ties in it."
        for name, each in layers.items()
        if each.n < len(order)
    ]
    networks = [on_nodes(each, order) for each in networks]
    attributes, clashes = _shared_attributes(names, networks)
    covariates, more = _shared_covariates(names, networks)
    notes += [
        f"The layers disagree on {name!r}, so each has its own, as in '{name}.{names[0]}'."
        for name in clashes + more
    ]
    if "bipartite" in clashes:
        raise InputError("Some nodes change their mode between layers. Correct that.")
    modes = None if networks[0].modes is None else np.array(attributes["bipartite"], np.int8)
    networks = [
        attrs.evolve(
            each,
            modes=modes,
            attributes=attributes,
            graph_attributes=covariates | {FIXED_DYADS: each.graph_attributes.get(FIXED_DYADS, ())},
        )
        for each in networks
    ]
    return attrs.evolve(stacked(networks, names), notes=tuple(notes))


def _require_layers(networks: Sequence[Network]) -> None:
    if len(networks) > MAX_LAYERS:
        raise TooLargeError(f"There are {len(networks):,} layers, and the limit is {MAX_LAYERS}.")
    if any(each.is_valued or each.past or each.layers or each.sizes for each in networks):
        raise InputError("Each layer must be one network of binary ties.")
    if len({each.modes is None for each in networks}) > 1:
        raise InputError(
            "Two-mode layers cannot be mixed with others. Make all one-mode, and rule out pairs "
            "with a constraint for each layer, such as blocks or Dyads."
        )
    if len({each.n for each in networks if isinstance(each.labels, range)}) > 1:
        raise InputError("Layers without labels must have the same number of nodes. Label them.")


def _all_nodes(layers: Mapping[str, Network]) -> dict[Hashable, int]:
    """The number of each node that any layer has."""
    labels = dict.fromkeys(chain.from_iterable(each.labels for each in layers.values()))
    known, spelled = set[Hashable](), dict[str, Hashable]()
    for name, layer in layers.items() if any(x.n < len(labels) for x in layers.values()) else ():
        own = set(layer.labels)
        twins = [(u, spelled.get(folded(str(key(u))))) for u in own - known]
        if twins := [pair for pair in twins if pair[1] is not None and pair[1] not in own]:
            raise InputError(
                f"The layer {name} has the node {twins[0][0]!r} where another has "
                f"{twins[0][1]!r}. Give each node the same label in every layer."
            )
        if known and known.isdisjoint(own):
            raise InputError(
                f"The layer {name} has the nodes {listing(layer.labels, 3)}, and shares none with "
                "those before it. Give each node the same label in every layer, isolates included."
            )
        spelled |= {folded(str(key(u))): u for u in own - known}
        known |= own
    return dict(zip(labels, range(len(labels))))


def _shared_attributes(
    names: Sequence[str], layers: Sequence[Network]
) -> tuple[dict[Hashable, Any], list[Hashable]]:
    """Each node attribute from whichever layers have it, and those on which they disagree."""
    shared, clashes = dict[Hashable, Any](), []
    for attribute in dict.fromkeys(chain.from_iterable(each.attributes for each in layers)):
        columns = _by_layer(attribute, names, [each.attributes for each in layers])
        given = [[x for x in values if not is_missing(x)] for values in zip(*columns.values())]
        if all(_is_equal(values[0], x) for values in given for x in values[1:]):
            shared[attribute] = [values[0] if values else ABSENT for values in given]
        else:
            shared |= {f"{attribute}.{name}": column for name, column in columns.items()}
            clashes.append(attribute)
    return shared, clashes


def _shared_covariates(
    names: Sequence[str], layers: Sequence[Network]
) -> tuple[dict[Hashable, Any], list[Hashable]]:
    """The same for the graph attributes. Only a clash of covariates is worth a note."""
    shared, clashes = dict[Hashable, Any](), []
    for name in dict.fromkeys(chain.from_iterable(each.graph_attributes for each in layers)):
        given = _by_layer(name, names, [each.graph_attributes for each in layers])
        first, *others = given.values()
        if name == FIXED_DYADS:
            continue
        if all(_is_equal(first, other) for other in others):
            shared[name] = first
        else:
            shared |= {f"{name}.{layer}": value for layer, value in given.items()}
            clashes += [name] * is_of_pairs(first)
    return shared, clashes


def _by_layer(
    attribute: Hashable, names: Sequence[str], records: Sequence[Mapping[Hashable, Any]]
) -> dict[str, Any]:
    return {name: each[attribute] for name, each in zip(names, records) if attribute in each}


def _is_equal(one: Any, other: Any) -> bool:
    if one is other or type(one) in (str, int, float, bool):
        return one is other or (np.ndim(other) == 0 and bool(one == other))
    with suppress(TypeError, ValueError, AttributeError):
        if is_a(one, "networkx", "Graph"):
            return bool(one.adj == other.adj)
        if is_a(one, "scipy.sparse", "sparray", "spmatrix"):
            return bool(one.shape == other.shape and not (one != other).sum())
        if is_a(one, "pandas", "DataFrame"):
            return bool(one.equals(other.reindex_like(one)))
        return np.array_equal(one, other) or np.array_equal(one, other, equal_nan=True)
    return False


@collector_paused()
def read_layers(source: Any, *, quiet: bool = False, **options: Any) -> Layers:
    """Read several relations on the same nodes, and say on stderr what was read.

    Parameters
    ----------
    source
        One file or DataFrame whose ties have a column such as `relation` or `layer`. Or a dict from
        each layer's name to its own, which may be paired with its options:
        ``{"advice": ("ties.xlsx", {"sheet": "advice", "directed": True}), ...}``.
    quiet, **options
        As for `read_network`. `relation` lists the relations to read; by default all are.
        `directed` may be a dict, as in ``{"advice": True, "cowork": False}``.
    """
    directions = options.pop("directed") if isinstance(options.get("directed"), Mapping) else {}
    found = read_relations(source, directions, **options)
    parts = dict(zip(found.names, found.parts))
    # Checked before they are NetworkX graphs, which are slow to read back.
    layers = Layers({name: from_ties(ties) for name, ties in parts.items()})
    layers.update({name: ties.graph() for name, ties in parts.items()})
    if not quiet:
        print(found.description, file=sys.stderr)
    return layers
