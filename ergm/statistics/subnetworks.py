"""Terms on some of the ties, on some of the nodes, or on ties without their direction."""

from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, finite_number, listing
from ergm.formulas.containers import positions
from ergm.formulas.interpreter import Expression
from ergm.formulas.values import flat
from ergm.network.attributes import label_of, sides_of
from ergm.network.columns import Attribute, as_attribute, columns, known_values, value_on
from ergm.network.dyad_values import induced
from ergm.network.graph import Graph
from ergm.network.network import Network
from ergm.runtime.compiling import Bytes, Ints
from ergm.runtime.compiling.machine import wide
from ergm.statistics.arguments import among
from ergm.statistics.base import Statistic, Term
from ergm.statistics.homophily import NodeMatch
from ergm.statistics.operators import as_operand, refuse_offset
from ergm.statistics.terms import bind
from ergm.statistics.valued_views import on_extremes, symmetrized
from ergm.statistics.views import NOWHERE, Filter, OnView, Route, View

_RULES = "weak", "strong", "upper", "lower"
_WEAK, _STRONG, _UPPER, _LOWER = range(4)


@attrs.frozen
class F(OnView):
    """A term on the edges that pass a filter, as if the others were absent.

    In a formula it takes several terms, and the filter is a term, its negation or a comparison:
    ``F(~edges + triangle, ~nodematch('a'))``, ``~!nodematch('a')`` or ``~absdiff('x') <= 1``.

    Parameters
    ----------
    statistic
        The term.
    filter
        A dyad-independent term with one value.
    relation, value
        An edge passes if what it adds to `filter` compares so with `value`.
    label
        What the names call the filter. A formula sets it to the filter's text.
    """

    filter: Statistic = attrs.field(converter=as_operand)
    relation: str = "!="
    value: float = 0.0
    label: str | None = None

    def view(self, network: Network) -> View:
        value, test = finite_number(self.value, "value"), bind(self.filter, network.binary)
        refuse_offset(self.filter)
        if not test.dyad_independent or len(test.names) != 1:
            raise InputError(
                f"F cannot filter by {listing(test.names)}. Use a dyad-independent term with one "
                "value, such as nodematch or absdiff."
            )
        route = Filter.of(test, self.relation, value)
        condition = f"{test.names[0]}{self.relation}{value:g}".removesuffix("!=0")
        key = test.identity, self.relation, value
        return View(
            network, network, route, f"F({self.label or condition})", key, features=test.features
        )


@attrs.frozen
class NodematchFilter(OnView, called="NodematchFilter"):
    """A term on the edges whose ends have the same value of an attribute.

    Parameters
    ----------
    statistic
        The term.
    attrname
        A categorical attribute; with several, all must match.
    """

    attrname: Attribute = attrs.field(converter=as_attribute)

    def view(self, network: Network) -> View:
        name = ",".join(column.name for column in columns(network, self.attrname))
        view = F(self.statistic, NodeMatch(self.attrname)).view(network)
        return attrs.evolve(view, name=f"NodematchFilter({name})")


class _Among(Route):
    #: Each node's number in the subgraph, or -1.
    places: Ints
    #: If `two_sided`, ties must run from side 0 to side 1.
    two_sided: int
    sides: Bytes

    def image(self, graph: Graph, i: int, j: int) -> tuple[int, int]:
        a, b = wide(self.places[i]), wide(self.places[j])
        if a < 0 or b < 0:
            return NOWHERE
        if not self.two_sided or self.sides[i] < self.sides[j]:
            return a, b
        return (b, a) if self.sides[i] > self.sides[j] and not graph.directed else NOWHERE


@attrs.frozen
class S(OnView):
    """A term on the subgraph of some nodes, as in ``S(~triangle, ~grade == 7)``.

    With two sets of nodes, as in ``(sex == 'F') ~ (sex == 'M')``, it is the two-mode network of
    the ties from the first set to the second.

    Parameters
    ----------
    statistic
        The term.
    attrs
        An attribute or an expression that is TRUE for the nodes, or gives their positions from 1.
    """

    attrs: Attribute = attrs.field(converter=as_attribute)

    def view(self, network: Network) -> View:
        sides = sides_of(network, self.attrs)
        modes = [None] if network.modes is None or len(sides) == 1 else [0, 1]
        chosen = [_chosen(network, side, mode) for side, mode in zip(sides, modes * 2)]
        tails, heads = chosen[0], chosen[-1]
        two_sided = bool((tails != heads).any())
        if not (tails.any() and heads.any()) or (two_sided and (tails & heads).any()):
            raise InputError(
                "S needs some nodes, and two sets must be the same or share none. Check "
                f"{' and '.join(label_of(network, side) for side in sides)}."
            )
        nodes = np.flatnonzero(tails | heads)
        inner = induced(network, nodes)
        if two_sided:
            own = heads[nodes].astype(np.int8)
            attributes = {**inner.attributes, "bipartite": own.tolist()}
            inner = attrs.evolve(inner, directed=False, modes=own, attributes=attributes)
        places = np.where(tails | heads, np.cumsum(tails | heads) - 1, -1)
        roles = tails + 2 * heads
        return View(
            network,
            inner,
            _Among(places=places, two_sided=two_sided, sides=heads),
            f"S({','.join(label_of(network, side) for side in sides)})",
            key=roles.tobytes(),
            features=roles,
            places=places,
        )


def _chosen(network: Network, attr: Any, mode: int | None) -> np.ndarray:
    """Which nodes of the mode, or of all, one side of S picks."""
    inside = np.ones(network.n, bool) if mode is None else np.equal(network.modes, mode)  # type: ignore[arg-type]
    chosen = np.zeros(network.n, bool)
    if isinstance(attr, Expression) and attr.names.isdisjoint(network.attributes):
        index = value_on(network, attr)
    else:
        nodes, values = known_values(network, columns(network, attr, mode)[0], mode)
        if not set(values) <= {0, 1}:
            raise InputError(f"S needs TRUE or FALSE for each node, unlike {listing(set(values))}.")
        chosen[nodes] = values
        return chosen
    if mode is not None and flat(index).dtype.kind == "b" and flat(index).size != network.n:
        chosen[np.flatnonzero(inside)[positions(index, inside.sum())]] = True
    else:
        chosen[positions(index, network.n)] = True
    return chosen & inside


class _Symmetric(Route):
    rule: int

    def image(self, graph: Graph, i: int, j: int) -> tuple[int, int]:
        if self.rule <= _STRONG:
            counts = graph.has_edge(j, i) == (self.rule == _STRONG)
        else:
            counts = (i < j) == (self.rule == _UPPER)
        return (min(i, j), max(i, j)) if counts else NOWHERE


@attrs.frozen
class Symmetrize(OnView, called="Symmetrize", kinds=("directed",)):
    """A term on the undirected network that a rule makes of a directed one.

    Parameters
    ----------
    statistic
        The term.
    rule
        "weak" or "max" for a tie in either direction, and "strong" or "min" for one in both.
        "upper" keeps the ties from an earlier node to a later one, and "lower" the others.
        Of two values, the first two rules take the larger and the smaller.
    """

    rule: str = attrs.field(default="weak", validator=among(*_RULES, "max", "min"))

    def inner_network(self, network: Network) -> Network:
        if self._takes_both(network):
            return symmetrized(network, self._name == "weak")
        return super().inner_network(network)

    def bind(self, network: Network) -> Term:
        if not self._takes_both(network):
            return super().bind(network)
        inner = bind(self.statistic, nodes := self.inner_network(network))
        return self.named(on_extremes(network, nodes, inner, self._name == "weak"), network)

    @property
    def _name(self) -> str:
        return {"max": "weak", "min": "strong"}.get(self.rule, self.rule)

    def _takes_both(self, network: Network) -> bool:
        return network.is_valued and self._name in ("weak", "strong")

    def view(self, network: Network) -> View:
        name = self._name
        route = _Symmetric(rule=_RULES.index(name))
        nodes = attrs.evolve(network, directed=False)
        return View(network, nodes, route, f"Symmetrize({name})", name, route.rule > _STRONG)
