"""Reading what a user asks goodness of fit to compare: names, formulas and functions."""

import numbers
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import Any

import attrs
import numpy as np

from ergm.diagnostics.changes import change_features
from ergm.diagnostics.structure import Feature, Specimen, Values, structural_features
from ergm.diagnostics.value_features import value_features
from ergm.errors import InputError, listing, suggestion
from ergm.models.pooling import bound_apart
from ergm.network.compact import EdgeList
from ergm.network.network import Network
from ergm.reporting.tables import distinct
from ergm.statistics.base import Statistic
from ergm.statistics.operators import expand
from ergm.statistics.terms import Terms
from ergm.statistics.vocabulary import as_statistics, vocabulary

# Where a network has one of these for each side or mode, the name stands for them all.
_FAMILIES = ("degree", "dspartners", "strength")
_SPELLINGS = {"esp": "espartners", "dsp": "dspartners", "dist": "distance", "triad": "triadcensus"}
_LEFT_OUT = re.compile(r"-\s*([a-z]\w*)\s*(?=[-+]|$)")
_NAMES_THAT_ARE_ALSO_TERMS = ("idegree", "odegree", "b1degree", "b2degree")


def read_features(
    given: Any, model: Terms, groups: np.ndarray, rng: np.random.Generator
) -> dict[str, Feature]:
    """The features that `Fit.gof` was asked for, by name."""
    network = model.network
    known = structural_features(network, groups, rng)
    # In a one-mode network, edgewise partners and distances say much the same more cheaply.
    unusual = {"dspartners"}
    if network.is_valued:
        unusual = {name for name in known if not (network.has_zeros and "degree" in name)}
        known = value_features(network) | known
    known |= change_features(network)
    known["model"] = _of_terms("Model statistics", model, groups)
    if isinstance(given, str) and (left_out := _LEFT_OUT.findall(given)):
        rest = _LEFT_OUT.sub("", given).strip("~+ ") or None
        names = _known_names("+".join(left_out), known, network)
        if names and (rest is None or _known_names(rest, known, network)):
            kept = read_features(rest, model, groups, rng)
            return {name: feature for name, feature in kept.items() if name not in names}
    if given is None:
        return {name: feature for name, feature in known.items() if name not in unusual}

    def read(item: Any, name: str | None = None) -> Iterator[tuple[str, Feature]]:
        if isinstance(item, str) and (names := _known_names(item, known, network)):
            for each in names:
                yield each if name is None or len(names) > 1 else name, known[each]
        elif isinstance(item, str | Statistic):
            name = name or (item if isinstance(item, str) else type(item).__name__.lower())
            yield (
                name,
                _of_terms(name, Terms(expand(as_statistics(item), network), network), groups),
            )
        elif callable(item) and not isinstance(item, type):
            name = name or getattr(item, "__name__", "function").strip("<>")
            yield name, _of_function(name, item)
        else:
            raise InputError(
                f"gof cannot measure {item!r}. Pass one of {listing(known, 10)}, a formula, a "
                "statistic, a function of a graph, or a list or dict of those."
            )

    if isinstance(given, Mapping):
        found = [pair for name, item in given.items() for pair in read(item, str(name))]
    else:
        items = given if isinstance(given, list | tuple) else [given]
        found = [pair for item in items for pair in read(item)]
    if not found:
        raise InputError("gof was given no features. Name some, or pass None for the usual ones.")
    return dict(zip(distinct(name for name, _ in found), (feature for _, feature in found)))


def _known_names(text: str, known: Mapping[str, Feature], network: Network) -> list[str]:
    """The built-in features in `text`, such as "degree + distance"; none if it is a formula."""
    words = [word.strip() for word in text.strip().removeprefix("~").split("+")]
    words = [_SPELLINGS.get(word, word) for word in words]
    matches = [
        [name for name in known if name == word or (word in _FAMILIES and name.endswith(word))]
        for word in words
    ]
    if all(matches):
        return [name for names in matches for name in names]
    if not all(word.isidentifier() for word in words):
        return []
    for word, names in zip(words, matches):
        if not names and (word not in vocabulary() or word in _NAMES_THAT_ARE_ALSO_TERMS):
            raise InputError(
                f"{word!r} is neither a complete term nor a feature of this {network.kind} "
                f"network, which has {listing(known, 10)}."
                f"{suggestion(word, {*known, *vocabulary()} - {word})}"
            )
    return []


def _of_terms(title: str, terms: Terms, groups: np.ndarray) -> Feature:
    """Statistics. Those that would see across groups are summed over the groups instead."""
    names: list[Any] = list(terms.names)
    networks = _apart(terms.network, groups) if groups.any() else {}
    summed = [
        (place, parts)
        for index, place in enumerate(terms.slices)
        if networks and (parts := _if_not_additive(terms, index, networks))
    ]

    def measure(specimen: Specimen) -> Values:
        values = specimen.evaluate(terms)
        for place, parts in summed:
            values[place] = _total(parts, EdgeList(terms.network, specimen.edges, specimen.values))
        return dict(zip(names, values.tolist()))

    listed = listing(name for place, _ in summed for name in names[place])
    note = f"The values of {listed} are computed in each network and added up." if summed else ""
    return Feature(title, measure, note=note)


def _apart(network: Network, groups: np.ndarray) -> dict[int, Network]:
    """The nodes of each group as a network, by the number of the group's first node."""
    ends = [0, *np.cumsum(np.bincount(groups)).tolist()]
    return {
        start: attrs.evolve(
            network.having(*_within(EdgeList(network, network.edges), start, stop)),
            labels=network.labels[start:stop],
            sizes=(),
            past=None,
            modes=None if network.modes is None else network.modes[start:stop],
            attributes={name: column[start:stop] for name, column in network.attributes.items()},
        )
        for start, stop in pairwise(ends)
    }


def _within(ties: EdgeList, start: int, stop: int) -> tuple[np.ndarray, np.ndarray | None]:
    """The edges of some consecutive nodes, numbered from the first of those, and their values."""
    ties = ties.taken((ties.rows[:, 0] >= start) & (ties.rows[:, 0] < stop))
    return ties.rows - start, ties.values()


def _total(parts: Mapping[int, Terms], ties: EdgeList) -> Any:
    return sum(
        terms.evaluate(EdgeList(terms.network, *_within(ties, start, start + terms.network.n)))
        for start, terms in parts.items()
    )


def _if_not_additive(terms: Terms, index: int, networks: Mapping[int, Network]) -> dict[int, Terms]:
    """One statistic bound to each network, if its value on their union is not their sum."""
    if terms.parts[index].dyad_independent and terms.parts[index].features is None:
        return {}  # It adds up over edges, and its data are the union's.
    parts = dict(zip(networks, bound_apart(terms, index, networks.values())))
    gap = (
        _total(parts, EdgeList(terms.network, terms.network.edges))
        - terms.observed[terms.slices[index]]
    )
    return parts if (np.abs(gap) > 1e-9 * np.abs(terms.observed[terms.slices[index]])).any() else {}


def _of_function(name: str, function: Callable[[Any], Any]) -> Feature:
    def measure(specimen: Specimen) -> Values:
        result = function(specimen.network.to_networkx(specimen.edges, specimen.values))
        try:
            return _as_values(name, result)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{name} returned {result!r:.80}, but gof needs a number, a sequence of numbers, "
                "or a mapping from labels to numbers."
            ) from error

    # A user's function need not be safe on threads, and would hold the GIL anyway.
    return Feature(name, measure, threaded=False)


def _as_values(name: str, result: Any) -> Values:
    if isinstance(result, np.ndarray | np.generic):
        result = result.tolist()
    if isinstance(result, str | bytes | set | frozenset):
        raise TypeError("no order of numbers")
    if isinstance(result, numbers.Real):
        return {name: float(result)}
    pairs = result.items() if hasattr(result, "items") else enumerate(result)
    return {label: float(value) for label, value in pairs}
