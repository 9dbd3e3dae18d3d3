"""Nodes and edges that each come with a record of attributes, as in most graph formats."""

import numbers
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np

from ergm.errors import InputError, listing, repeats
from ergm.reading.options import Options
from ergm.reading.ties import Ties
from ergm.spelling import visible

type Record = dict[Any, Any]


@contextmanager
def parsing(origin: object, name: str) -> Iterator[None]:
    """Turn whatever a parser raises on a damaged file into a plain refusal."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        cause = f"{cause} is lacking or unknown" if isinstance(error, KeyError) else cause
        raise InputError(
            f"{origin} is not readable {name} ({cause}). Export it again, or as an edge list."
        ) from error


def ties_between(origin: str, nodes: Sequence[Any], ends: Sequence[Any]) -> Ties:
    """Ties between consecutive `ends`. Those that are not among the nodes are added."""
    if repeated := len(set(nodes)) < len(nodes) and repeats(nodes):
        raise InputError(f"{origin}: several nodes have the id {listing(repeated)}. Rename them.")
    labels = list(dict.fromkeys(chain(nodes, ends)))
    number = dict(zip(labels, range(len(labels))))
    pairs = np.fromiter(map(number.__getitem__, ends), np.int64, len(ends)).reshape(-1, 2)
    return Ties(origin, labels, pairs, np.ones(len(pairs)))


def columns(records: Sequence[Record], defaults: Record, count: int = 0) -> dict[Any, list[Any]]:
    """A column for each attribute, made at least `count` long."""
    records = [*records, *[{}] * (count - len(records))]
    names = dict.fromkeys(chain(defaults, chain.from_iterable(records)))
    found = {name: [each.get(name, defaults.get(name)) for each in records] for name in names}
    return {name: _without_blanks(column) for name, column in found.items()}


def _without_blanks(column: list[Any]) -> list[Any]:
    if str not in set(map(type, column)):
        return column
    return [visible(each).strip() or None if type(each) is str else each for each in column]


def take_weights(ties: Ties, options: Options) -> None:
    """Move the edge attributes `weight` and `missing` into the weights."""
    attributes = ties.edge_attributes
    usual = [name for name in attributes if str(name).lower() == "weight"]
    name = options.weight if isinstance(options.weight, str) else next(iter(usual), None)
    name = options.covariate if options.covariate in attributes else name
    if options.response in attributes and not isinstance(options.weight, str):
        name = options.response
        flags = attributes.get("missing", [None] * len(ties.pairs))
        ties.refuse(
            np.array([x is None and not mark for x, mark in zip(attributes[name], flags)], bool),
            "{pair} has no value as its response. Give it one, or mark it as missing.",
        )
    elif options.response not in (None, "weight") and attributes and options.weight is None:
        raise InputError(
            f"{ties.origin}: no edge has the response {options.response!r}; they have "
            f"{listing(attributes, 10)}."
        )
    if name is not None and name not in attributes:
        raise InputError(f"{ties.origin}: no edge has {name!r}. Leave out weight=.")
    if name is not None and options.weight is not False:
        weights = attributes[name]
        if not all(issubclass(kind, numbers.Real | None) for kind in set(map(type, weights))):
            ties.refuse(
                np.array([not isinstance(weight, numbers.Real | None) for weight in weights]),
                "the weight of {pair} is not a number. Pass weight=False to ignore weights.",
            )
        ties.weights[:], ties.valued = [1 if each is None else each for each in weights], True
    if name is not None:
        del attributes[name]
    if "weight" in attributes:
        attributes["other_weight"] = attributes.pop("weight")
    if (marks := attributes.pop("missing", None)) is not None:
        ties.refuse(
            np.array([mark not in (None, 0, 1) for mark in marks], bool),
            "it is not clear if {pair} is missing. Make the attribute 'missing' a boolean.",
        )
        ties.weights[np.array(marks, bool)] = np.nan


def take_directions(ties: Ties, are_arcs: np.ndarray, default: bool | None) -> None:
    """Settle the direction from each tie's own. Among arcs, an edge is an arc each way."""
    ties.directed = bool(are_arcs.any()) if len(are_arcs) else default
    if ties.directed and not are_arcs.all():
        ties.add_reversed(~are_arcs)
        ties.remarks.append("took each undirected tie as an arc in both directions")


def take_labels(ties: Ties, attribute: str) -> bool:
    """Label the nodes by an attribute, if it tells them apart."""
    labels = [str(each) for each in ties.node_attributes.get(attribute, []) if each is not None]
    if is_distinct := len(set(labels)) == len(ties.labels) > 0:
        ties.labels = labels
    return is_distinct
