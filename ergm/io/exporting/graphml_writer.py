"""GraphML as text. Many graphs share their nodes, so those are spelled out only once."""

import re
from collections.abc import Hashable, Sequence
from itertools import chain, repeat
from typing import Any, BinaryIO

import numpy as np

from ergm.errors import InputError
from ergm.network.network import ABSENT, Network, in_networkx_order

_OPENING = """<?xml version='1.0' encoding='utf-8'?>
<graphml xmlns="{0}" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" \
xsi:schemaLocation="{0} {0}/1.0/graphml.xsd">
""".format("http://graphml.graphdrawing.org/xmlns")
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Parsers would turn bare tabs and line ends into other white space.
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"} | {
    space: f"&#{ord(space)};" for space in "\t\n\r"
}
#: A column of several types takes the first of them.
_TYPES = {str: "string", float: "double", int: "long", bool: "boolean"}
_EDGES_AT_ONCE = 2**14


class GraphMLWriter:
    """Writes graphs on the nodes of one network, with their labels and attributes."""

    def __init__(self, network: Network) -> None:
        labels = list(map(str, network.labels))
        ids = _escaped(labels, "A label")
        if not isinstance(network.labels, range):
            _require_distinct(labels, "labels")
        _require_distinct(list(map(str, network.attributes)), "attribute names")
        columns = network.attributes.items()
        described = [_attribute(f"d{k}", *each) for k, each in enumerate(columns)]
        data = [elements for _, elements in described]
        nodes = zip(repeat('    <node id="'), ids, repeat('">'), *data, repeat("</node>\n"))
        kind = "directed" if network.directed else "undirected"
        keys = [key for key, _ in described]
        if network.reference is not None:
            [title] = _escaped([str(network.response)], "The response")
            number = "long" if network.reference.discrete else "double"
            keys.append(
                f'  <key id="value" for="edge" attr.name="{title}" attr.type="{number}" />\n'
            )
        top = [_OPENING, *keys, f'  <graph edgedefault="{kind}">\n']
        self._nodes = "".join(chain(top, chain.from_iterable(nodes))).encode()
        self._ids, self._network = np.array(ids, object), network

    def write(self, file: BinaryIO, edges: np.ndarray, values: np.ndarray | None) -> None:
        """Write the graph that has these edges, with any values."""
        file.write(self._nodes)
        edges, order = in_networkx_order(edges, self._network.directed)
        values = self._network.typed(values)
        for start in range(0, len(edges), _EDGES_AT_ONCE):
            tails, heads = self._ids[edges[start : start + _EDGES_AT_ONCE].T].tolist()
            parts = ['    <edge source="', "", '" target="', "", '" />\n'] * len(tails)
            parts[1::5], parts[3::5] = tails, heads
            if values is not None:
                some = values[order[start : start + _EDGES_AT_ONCE]].tolist()
                parts[4::5] = [f'"><data key="value">{value!r}</data></edge>\n' for value in some]
            file.write("".join(parts).encode())
        file.write(b"  </graph>\n</graphml>\n")


def _require_distinct(texts: list[str], what: str) -> None:
    if len(set(texts)) < len(texts):
        raise InputError(
            f"GraphML's {what} are text, and some of these read the same, as 1 and '1' do. "
            "Rename them, or use draws.save."
        )


def _attribute(key: str, name: Hashable, column: Sequence[Any]) -> tuple[str, list[str]]:
    """The element that declares an attribute, and for each node the one that holds its value."""
    what, kinds = f"The attribute {name!r}", set(map(type, column))
    if not kinds <= _TYPES.keys():
        column = [_plain(value, what) for value in column]
        kinds = set(map(type, column))
    kind = next((kind for kind in _TYPES if kind in kinds), None)
    if kind is None:
        return "", [""] * len(column)
    if kind in (int, float) and bool in kinds:
        column = [int(value) if type(value) is bool else value for value in column]
    texts = _escaped(list(map(str, column)), what)
    [title] = _escaped([str(name)], "The name of an attribute")
    opening = f'<data key="{key}">'
    return (
        f'  <key id="{key}" for="node" attr.name="{title}" attr.type="{_TYPES[kind]}" />\n',
        ["" if value is None else f"{opening}{text}</data>" for value, text in zip(column, texts)],
    )


def _plain(value: Any, what: str) -> Any:
    """A value of one of the `_TYPES`, or None where there is none."""
    if value is None or value is ABSENT:
        return None
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) not in _TYPES:
        raise _cannot_hold(value, what)
    return value


def _escaped(texts: list[str], what: str) -> list[str]:
    whole = "".join(texts)
    if _NOT_XML.search(whole):
        raise _cannot_hold(next(filter(_NOT_XML.search, texts)), what)
    for character, entity in _ESCAPES.items():
        if character in whole:
            texts = [text.replace(character, entity) for text in texts]
    return texts


def _cannot_hold(value: Any, what: str) -> InputError:
    return InputError(
        f"{what} holds {value!r}, which GraphML cannot. Remove it, or use draws.save."
    )
