"""Logical layers, such as ``advice & !friend``, as views of a network with layers."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, listing, suggestion
from ergm.formulas.interpreter import Expression, Interpreter, allowing
from ergm.formulas.syntax import Node, Source, ungrouped, unquoted, written
from ergm.formulas.values import is_vector, vector
from ergm.network.graph import Graph
from ergm.network.layering import Layout
from ergm.network.network import Layer, Network
from ergm.runtime.compiling import Bytes, Ints, Longs
from ergm.runtime.compiling.machine import keep_scalar, wide
from ergm.statistics.views import NOWHERE, Route, View

MAX_OPERANDS = 16
# How an operand reads the dyad (i, j) of its layer: as it is, as (j, i), or in either order.
_PLAIN, _TRANSPOSED, _EITHER = range(3)


def as_layer_logic(given: Any) -> Any:
    """One logical layer or a list of them, in a form that can be hashed."""
    if isinstance(given, list | tuple):
        return tuple(map(as_layer_logic, given))
    if isinstance(given, str) and set(given) & set("~&|!(`"):
        return Expression.of(Source(given).root)
    if isinstance(given, int | float) and not isinstance(given, bool):
        return f"{given:g}"
    if not isinstance(given, str | Expression | None):
        raise InputError(f"Give layers as ~a, ~a & !b or c(~a, ~b), and not {given!r:.60}.")
    return given


@attrs.frozen
class Logic:
    """A function of some layers' ties in one dyad.

    Attributes
    ----------
    operands
        The number of each layer that it reads, and whether it reads the reversed dyad.
    table
        Whether there is a tie, for each state of the operands; the first is the lowest bit.
    weight
        What its statistics count in a sum over several.
    """

    operands: tuple[tuple[int, bool], ...]
    table: bytes
    text: str = attrs.field(eq=False)
    weight: float = attrs.field(default=1.0, eq=False)

    @property
    def observed(self) -> int | None:
        """The number of the layer that it is, if it is one."""
        is_one = len(self.operands) == 1 and not self.operands[0][1] and self.table == b"\0\1"
        return self.operands[0][0] if is_one else None

    def is_directed(self, network: Network) -> bool:
        """Whether it reads a directed layer."""
        return network.directed and any(network.layers[k].directed for k, _ in self.operands)

    @property
    def transposed(self) -> Logic:
        """The same with each tie reversed."""
        return attrs.evolve(self, operands=tuple((k, not back) for k, back in self.operands))

    @classmethod
    def at_least(cls, count: int, logics: Sequence[Logic]) -> Logic:
        """The dyads in which so many of the `logics` have a tie."""
        operands = tuple(dict.fromkeys(x for logic in logics for x in logic.operands))
        states, total = dict(zip(operands, _states(len(operands)))), 0
        for logic in logics:
            rows = sum(states[operand] << k for k, operand in enumerate(logic.operands))
            total = total + np.frombuffer(logic.table, np.uint8)[rows]
        return cls(operands, np.greater_equal(total, count).tobytes(), "")


def logical_layers(given: Any, network: Network, term: str) -> list[Logic]:
    """What an argument says on this network. ``~.`` stands for each observed layer."""
    if not network.layers:
        raise InputError(
            f"{term} needs several relations, and must stand outside operators that choose nodes. "
            "Pass ergm.Layers({...}) as the network, or read one with ergm.read_layers."
        )
    names, found = tuple(layer.name for layer in network.layers), []
    for item in given if isinstance(given, tuple) else [given]:
        text = item.text if isinstance(item, Expression) else item
        if text in (".", None):
            found += [Logic(((k, False),), b"\0\1", name) for k, name in enumerate(names)]
        elif isinstance(text, str):
            found.append(_read(text, names, network.directed))
        else:
            raise InputError(f"{term} takes one list of layers, and not a list of lists.")
    if not found:
        raise InputError(f"{term} needs at least one layer.")
    return found


@lru_cache(256)
def _read(text: str, names: tuple[str, ...], directed: bool) -> Logic:
    if text in names or text.isdecimal():
        return Logic(((_number(text, names), False),), b"\0\1", text)
    source, weight = Source(text), 1.0
    root, operands = source.root, dict[tuple[int, bool], str]()

    def rewritten(node: Node, is_reversed: bool = False) -> Node:
        """The tree with a variable for each operand, and with the integer division of R's logic."""
        if not hasattr(node, "data"):
            return node.update(value="%/%") if node == "/" else node
        if node.data in ("name", "string"):
            operand = _number(unquoted(node.children[0]), names), is_reversed and directed
            return Source(operands.setdefault(operand, f"x{len(operands)}")).root
        if node.data == "call" and node.children[0] == "t" and len(node.children) == 2:
            return rewritten(node.children[1], not is_reversed)
        return type(node)(node.data, [rewritten(x, is_reversed) for x in node.children])

    with allowing(100 * 2**MAX_OPERANDS):
        if root.data == "formula":
            weight = _weight(Interpreter(source).value(root.children[0]), text)
            root = root.children[1]
        body = Source(written(rewritten(ungrouped(root))))
        states = [np.ma.array(each * 1.0) for each in _states(len(operands))]
        try:
            found = Interpreter(body, dict(zip(operands.values(), states))).value(body.root)
        except InputError as error:
            raise InputError(f"In the layers ~{text}: {str(error).splitlines()[0]}") from None
    if not is_vector(found) or vector(found).shape != states[0].shape:
        raise InputError(f"~{text} must be TRUE or FALSE in each dyad, as ~a & !b is.")
    if (table := np.ma.filled(vector(found) != 0, False))[0]:
        raise InputError(
            f"~{text} has a tie wherever no layer has one. Write its opposite, as in ~a != b for "
            "~a == b; the coefficient of edges then changes its sign."
        )
    return Logic(tuple(operands), table.tobytes(), text.replace("`", ""), weight)


def _weight(value: Any, text: str) -> float:
    if not is_vector(value) or vector(value).size != 1 or vector(value).dtype != float:
        raise InputError(f"The left side of {text} must be one number, the weight of the layer.")
    return float(vector(value).item())


def _number(name: str, names: Sequence[str]) -> int:
    places = {str(k + 1): k for k in range(len(names))} | dict(zip(names, range(len(names))))
    if name not in places:
        raise InputError(
            f"There is no layer {name!r}.{suggestion(name, names)} The layers are "
            f"{listing(names, 10)}; put a name with spaces or signs in backticks."
        )
    return places[name]


def _states(count: int) -> np.ndarray:
    """For each of so many operands, its state in each row of a truth table."""
    if not 0 < count <= MAX_OPERANDS:
        raise InputError(f"A logical layer is made of 1 to {MAX_OPERANDS} layers, not of {count}.")
    return np.arange(2**count) >> np.arange(count)[:, None] & 1


class _LogicRoute(Route):
    """Leads to the same dyad of a logical layer, or if it `reverses`, to the opposite one."""

    layers: Ints
    strides: Ints
    places: Ints
    reverses: int
    #: For each layer, the bits of the operands that a toggle in it changes.
    toggled: Longs
    count: int
    operands: Longs
    readings: Longs
    table: Bytes

    def image(self, graph: Graph, i: int, j: int) -> tuple[int, int]:
        own = wide(self.layers[i])
        toggled, state = self.toggled[own], 0
        if not toggled:
            return NOWHERE
        a, b = (j, i) if self.reverses else (i, j)
        for k in range(self.count):
            keep_scalar()
            if not toggled >> k & 1:
                shift, reading = (self.operands[k] - own) * self.strides[i], self.readings[k]
                u, v = (
                    (b, a) if reading == _TRANSPOSED or (reading == _EITHER and a > b) else (a, b)
                )
                state |= wide(graph.has_edge(u + shift, v + shift)) << k
        before, after = self.table[state], self.table[state | toggled]
        if before == after:
            return NOWHERE
        tail, head = wide(self.places[a]), wide(self.places[b])
        return (tail, head) if after else (tail, ~head)


def _routes(logic: Logic, layout: Layout, places: np.ndarray, directed: bool) -> list[Route]:
    network = layout.network
    readings = [
        _PLAIN if not directed else _EITHER if not network.layers[k].directed else int(back)
        for k, back in logic.operands
    ]
    toggled = np.zeros((2, len(network.layers)), np.int64)
    for (bit, (layer, _)), reverses in product(enumerate(logic.operands), (0, 1)):
        toggled[reverses, layer] |= (readings[bit] in (reverses, _EITHER)) << bit
    fields = layout.fields | {
        "places": places,
        "count": len(readings),
        "operands": [layer for layer, _ in logic.operands],
        "readings": readings,
        "table": np.frombuffer(logic.table, np.uint8),
    }
    return [_LogicRoute(**fields, reverses=k, toggled=x) for k, x in enumerate(toggled) if x.any()]


def layer_view(logic: Logic, network: Network) -> View:
    """One logical layer as a network."""
    layout, directed = Layout(network), logic.is_directed(network)
    nodes = attrs.evolve(layout.layer(logic.operands[0][0]), directed=directed)
    first, *further = _routes(logic, layout, places := layout.places(), directed)
    return View(
        network,
        nodes,
        first,
        f"L({logic.text})",
        key=(logic, directed),
        dyad_independent=len(logic.operands) == 1,
        features=layout.layers,
        places=places,
        further=tuple(further),
    )


def layers_view(logics: Sequence[Logic], network: Network) -> View:
    """Several logical layers, as the layers of another network of the same kind."""
    layout, count = Layout(network), len(logics)
    directed = any(logic.is_directed(network) for logic in logics)
    places = [layout.places(k, count) for k in range(count)]
    first, *further = (
        route for each, own in zip(logics, places) for route in _routes(each, layout, own, directed)
    )
    sizes = tuple(size // len(network.layers) * count for size in network.sizes)
    nodes = Network(
        range(network.actor_count * count),
        directed=directed,
        sizes=sizes,
        layers=tuple(Layer(logic.text, directed) for logic in logics),
    )
    if network.modes is not None:
        modes = np.empty(nodes.n, np.int8)
        modes[np.array(places)] = network.modes
        nodes = attrs.evolve(nodes, modes=modes)
    key = tuple(logics), directed
    return View(network, nodes, first, "", key, dyad_independent=False, further=tuple(further))
