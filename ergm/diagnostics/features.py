"""Reading what a user asks goodness of fit to compare: names, formulas and functions."""

import numbers
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from ergm.diagnostics.changes import change_features
from ergm.diagnostics.layer_features import layer_features
from ergm.diagnostics.structure import Feature, MeasuredGraph, Values, structural_features
from ergm.diagnostics.value_features import value_features
from ergm.errors import InputError, listing, suggestion
from ergm.network.compact import EdgeList
from ergm.network.layers import as_networkx
from ergm.network.network import Network
from ergm.reporting.tables import distinct
from ergm.statistics.base import Statistic
from ergm.statistics.pooled import Summed, adding_up
from ergm.statistics.terms import Terms
from ergm.statistics.vocabulary import vocabulary

# Where a network has one of these for each side or mode, the name stands for them all.
_FAMILIES = ("degree", "dspartners", "strength")
_SPELLINGS = {"esp": "espartners", "dsp": "dspartners", "dist": "distance", "triad": "triadcensus"}
_LEFT_OUT = re.compile(r"-\s*([a-z]\w*)\s*(?=[-+]|$)")
_NAMES_THAT_ARE_ALSO_TERMS = ("idegree", "odegree", "b1degree", "b2degree")


def read_features(given: Any, model: Terms, rng: np.random.Generator) -> dict[str, Feature]:
    """The features that `Fit.gof` was asked for, by name."""
    network = model.network
    known = (layer_features if network.layers else structural_features)(network, rng)
    # In a one-mode network, edgewise partners and distances say much the same more cheaply.
    unusual = {name for name in known if name.rpartition(".")[2] == "dspartners"}
    if network.is_valued:
        unusual = {name for name in known if not (network.has_zeros and "degree" in name)}
        known = value_features(network) | known
    known |= change_features(network)
    known["model"] = _of_terms("Model statistics", model.statistics, model)
    if isinstance(given, str) and (left_out := _LEFT_OUT.findall(given)):
        rest = _LEFT_OUT.sub("", given).strip("~+ ") or None
        names = _known_names("+".join(left_out), known, network)
        if names and (rest is None or _known_names(rest, known, network)):
            kept = read_features(rest, model, rng)
            return {name: feature for name, feature in kept.items() if name not in names}
    if given is None:
        return {name: feature for name, feature in known.items() if name not in unusual}

    def read(item: Any, name: str | None = None) -> Iterator[tuple[str, Feature]]:
        if isinstance(item, str) and (names := _known_names(item, known, network)):
            for each in names:
                yield each if name is None or len(names) > 1 else name, known[each]
        elif isinstance(item, str | Statistic):
            name = name or (item if isinstance(item, str) else type(item).__name__.lower())
            yield name, _of_terms(name, item, model)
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
    matches = [[name for name in known if _stands_for(word, name)] for word in words]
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


def _stands_for(word: str, name: str) -> bool:
    """A feature's name also stands for that feature in each layer."""
    return word in (name, name.rpartition(".")[2]) or (word in _FAMILIES and name.endswith(word))


def _of_terms(title: str, statistics: Any, model: Terms) -> Feature:
    """Statistics. Those that would see across networks or layers are summed over them instead."""
    parts = adding_up(statistics, model.network)
    terms = model if tuple(parts) == model.statistics else Terms(parts, model.network)
    names: list[Any] = list(terms.names)

    def measure(measured: MeasuredGraph) -> Values:
        return dict(zip(names, measured.evaluate(terms).tolist()))

    summed = [place for each, place in zip(parts, terms.slices) if isinstance(each, Summed)]
    listed = listing(name for place in summed for name in names[place])
    where = "layer" if model.network.layers else "network"
    note = f"The values of {listed} are computed in each {where} and added up." if summed else ""
    return Feature(title, measure, note=note, terms=terms)


def _of_function(name: str, function: Callable[[Any], Any]) -> Feature:
    def measure(measured: MeasuredGraph) -> Values:
        result = function(as_networkx(EdgeList(measured.network, measured.edges, measured.values)))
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
