"""A network observed in several waves."""

import numbers
import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import attrs
import numpy as np
lazy import networkx as nx

from ergm.errors import InputError, listing, repeats
from ergm.network.alignment import dyads_in_other, in_order, places_in
from ergm.network.convert import as_networks, from_ties
from ergm.network.dyad_values import induced
from ergm.network.joining import is_of_pairs, union, with_levels_of
from ergm.network.network import ABSENT, Network
from ergm.network.past import Past
from ergm.reading.sources import is_path
from ergm.reading.ties import counted
from ergm.reading.waves import read_waves


@attrs.frozen(eq=False, slots=False, init=False, repr=False)
class NetSeries:
    """A network in two or more waves. A fit explains each wave by the one before.

    Waves are aligned by the labels of their nodes. A transition covers the nodes that are in both
    of its waves, with their attributes in the later one.

    Parameters
    ----------
    waves
        The networks in order of time, each as `ergm.fit` takes one; or a dict from times to them.
        For one file with all waves, or to give options, use `ergm.read_series`.
    times
        When each wave was observed; by default 0, 1, 2 and so on.

    Examples
    --------
    >>> import ergm, networkx as nx
    >>> series = ergm.NetSeries([nx.path_graph(4), nx.star_graph(3)])
    >>> ergm.summary(series, "Form(~edges) + Persist(~edges)").tolist()
    [5.0, 1.0]
    """

    networks: tuple[Network, ...]
    times: tuple[Any, ...]

    def __init__(self, waves: Any, times: Any = None) -> None:
        if isinstance(waves, Mapping):
            waves, times = list(waves.values()), list(waves) if times is None else times
        if not isinstance(waves, list | tuple) or len(waves) < 2:
            raise InputError(
                "NetSeries takes a list of two or more networks. For one file that holds all the "
                "waves, use ergm.read_series."
            )
        if all(map(is_path, waves)):
            networks = [from_ties(each) for each in read_waves(waves).waves]
        else:
            networks = as_networks(waves)
        self.__attrs_init__(_aligned(networks), _checked_times(times, len(networks)))
        _ = self.joined

    def __len__(self) -> int:
        return len(self.networks)

    def __repr__(self) -> str:
        counts = ", ".join(f"{len(each.edges):,}" for each in self.networks[:8])
        more = ", ..." * (len(self) > 8)
        return f"<NetSeries of {len(self)} {self.networks[0].kind} waves: {counts}{more} edges>"

    def graph(self, wave: int) -> nx.Graph:
        """The wave with this number, from 0."""
        graph = (network := self.networks[wave]).to_networkx(network.edges)
        graph.add_edges_from(network.labelled(network.missing), missing=True)
        return graph

    @cached_property
    def joined(self) -> Network:
        """All waves but the first as one network, with their `Past`. Nodes are (time, label)."""
        states = _last_seen(self.networks)
        later, earlier = zip(*map(self._transition, range(1, len(self)), states))
        joined = attrs.evolve(union(later, keys=self.times[1:]), variables=None)
        firsts = np.cumsum([0, *joined.sizes[:-1]]).astype(np.int32)
        past = Past(
            np.concatenate([each.edges + first for each, first in zip(earlier, firsts)]),
            np.concatenate([each.missing + first for each, first in zip(earlier, firsts)]),
            self._variables(joined.sizes),
            fitted=len(later),
            same_nodes=all(list(each.labels) == list(later[0].labels) for each in self.networks),
        )
        last = self.networks[-1]
        following = attrs.evolve(
            with_levels_of(joined, last.having(states[-1])),
            past=attrs.evolve(
                past, edges=states[-1], unknown=last.missing, variables=past.later(1)
            ),
        )
        notes = self._notes(len(past.unknown))
        return attrs.evolve(joined, past=attrs.evolve(past, following=following, notes=notes))

    def _transition(self, wave: int, state: np.ndarray) -> tuple[Network, Network]:
        """A wave and the one before, which had the ties `state`, on the nodes of both."""
        before, now = self.networks[wave - 1 : wave + 1]
        known = set(before.labels)
        nodes = induced(now, np.flatnonzero([label in known for label in now.labels]))
        if nodes.n < 2:
            raise InputError(
                f"Waves {self.times[wave - 1]!r} and {self.times[wave]!r} share {nodes.n} of their "
                f"nodes: one has {listing(before.labels, 3)} and the other "
                f"{listing(now.labels, 3)}. Give each node the same label in every wave."
            )
        earlier, unknown = (
            dyads_in_other(dyads, before, nodes) for dyads in (state, before.missing)
        )
        edges, missing = (dyads_in_other(dyads, now, nodes) for dyads in (now.edges, now.missing))
        # A dyad that is unobserved twice is left out, in the state in which it was last seen.
        is_twice = nodes.among(missing, unknown)
        edges = np.concatenate([edges, earlier[nodes.among(earlier, missing[is_twice])]])
        return (
            attrs.evolve(nodes, edges=edges, missing=missing[~is_twice]),
            attrs.evolve(nodes, edges=earlier, missing=unknown),
        )

    def _variables(self, sizes: Sequence[int]) -> dict[str, list[Any]]:
        is_numeric = all(isinstance(time, numbers.Real) for time in self.times)
        times = [float(time) for time in (self.times if is_numeric else range(len(self)))]
        rows = [network.graph_attributes for network in self.networks[1:]]
        own = {
            name: [np.asarray(row[name]).item() for row in rows]
            for name in rows[0]
            if isinstance(name, str)
            and all(isinstance(row.get(name), str | numbers.Real | np.bool_) for row in rows)
        }
        return {"n": list(sizes), **own} | {
            ".Time": times[1:],
            ".TimeID": list(range(1, len(self))),
            ".TimeDelta": np.diff(times).tolist(),
        }

    def _notes(self, unknown: int) -> tuple[str, ...]:
        nodes = [set(network.labels) for network in self.networks]
        joins, leaves = (sum(len(b - a) for a, b in pairwise(x)) for x in (nodes, nodes[::-1]))
        notes = {
            f"Between waves, nodes join {counted(joins, 'time')} and leave "
            f"{counted(leaves, 'time')}. A transition covers only the nodes of both its waves. A "
            "node that merely has no ties in a wave must still be listed in it.": joins + leaves,
            f"Transitions leave out {counted(unknown, 'dyad')} whose earlier state is unobserved. "
            "Where other dyads depend on those, they count as they were last seen.": unknown,
        }
        return tuple(note for note, applies in notes.items() if applies)


def _checked_times(given: Any, count: int) -> tuple[Any, ...]:
    if given is None:
        return tuple(range(count))
    times = tuple(x.item() if isinstance(x, np.generic) else x for x in np.ravel(given).tolist())
    if len(times) != count or repeats(times):
        raise InputError(f"times must give each of the {count} waves its own, not {given!r:.80}.")
    if all(isinstance(time, numbers.Real) for time in times) and not (np.diff(times) > 0).all():
        raise InputError(f"The times must rise, unlike {listing(times, 10)}. Sort the waves.")
    return times


def _aligned(networks: Sequence[Network]) -> tuple[Network, ...]:
    """The waves with their nodes in one order, each with the attributes that only others have."""
    if len(kinds := {network.kind for network in networks}) > 1:
        raise InputError(f"The waves must be of one kind, not {' and '.join(sorted(kinds))}.")
    if any(each.is_valued or each.past or each.layers for each in networks):
        raise InputError("Each wave must be one network of binary ties, with one relation.")
    if len({network.n for network in networks if isinstance(network.labels, range)}) > 1:
        raise InputError(
            "Waves without labels must have the same number of nodes. Label the nodes, so that "
            "those who join or leave are known."
        )
    order = {u: k for k, u in enumerate(dict.fromkeys(chain(*(x.labels for x in networks))))}
    waves = list(networks)
    if any(list(wave.labels) != list(order) for wave in waves):
        waves = [in_order(wave, order) for wave in waves]
    for k, other in [*pairwise(range(len(waves))), *pairwise(reversed(range(len(waves))))]:
        waves[other] = _completed(waves[other], waves[k])
    return tuple(waves)


def _completed(wave: Network, neighbor: Network) -> Network:
    """The wave with the attributes and covariates that it lacks altogether, from a neighbour."""
    places = places_in(wave, neighbor)
    if wave.modes is not None and neighbor.modes is not None:
        moved = np.flatnonzero((places >= 0) & (neighbor.modes[places] != wave.modes))
        if len(moved):
            nodes = listing(wave.labels[k] for k in moved.tolist())
            raise InputError(f"The nodes {nodes} change their mode between waves. Correct that.")
    attributes = {
        name: [ABSENT if k < 0 else column[k] for k in places.tolist()]
        for name, column in neighbor.attributes.items()
        if name not in wave.attributes
    }
    covariates = {name: x for name, x in neighbor.graph_attributes.items() if is_of_pairs(x)}
    return attrs.evolve(
        wave,
        attributes={**wave.attributes, **attributes},
        graph_attributes={**covariates, **wave.graph_attributes},
    )


def _last_seen(waves: Sequence[Network]) -> list[np.ndarray]:
    """The ties of each wave, with each unobserved dyad as it was last seen, or else next."""
    states: list[np.ndarray] = []
    for k, wave in enumerate(waves):
        source, ties = (waves[k - 1], states[-1]) if k else (waves[1], waves[1].edges)
        seen = dyads_in_other(ties if len(wave.missing) else ties[:0], source, wave)
        states.append(np.concatenate([wave.edges, seen[wave.among(seen, wave.missing)]]))
    return states


def read_series(
    source: Any, *, times: Any = None, quiet: bool = False, **options: Any
) -> NetSeries:
    """Read the waves of a network, and say on stderr what was read.

    Parameters
    ----------
    source
        One file or DataFrame whose ties have a wave, or a start and an end. Or a list with one for
        each wave, which may be paired with its own options: ``("ties.xlsx", {"sheet": "2"})``.
    times
        The waves to read, in order, or the moments at which to look at spells. For a list of
        files, when each was observed.
    quiet, **options
        As for `read_network`. The table of `nodes` may have a row for each node and wave; a node
        is then absent from the waves in which it has no row.
    """
    found = read_waves(source, times, **options)
    series = NetSeries([from_ties(wave) for wave in found.waves], found.times)
    if not quiet:
        print(found.description, file=sys.stderr)
    return series
