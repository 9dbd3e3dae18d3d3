"""Main effects: what each end of an edge contributes by itself."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from ergm.network.attributes import AsIs, as_tuple, categorical, numeric, ranks, select
from ergm.network.columns import Attribute, as_attribute
from ergm.network.graph import Graph
from ergm.network.network import Network
from ergm.runtime.compiling import Floats, Ints
from ergm.statistics.arguments import frozen, needs, require_some, without_base
from ergm.statistics.base import Change, Term
from ergm.statistics.combining import product
from ergm.statistics.homophily import NodeMatch
from ergm.statistics.variants import Ends, Variant


class CovariateChange(Change):
    """Each end adds its row of `values`."""

    width: int
    values: Floats
    tails: float
    heads: float

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        k = 0
        while k < self.width:
            tail, head = self.values[i * self.width + k], self.values[j * self.width + k]
            out[k] += self.tails * tail + self.heads * head
            k += 1


class FactorChange(Change):
    """Each end adds one to its slot, unless that is -1."""

    slots: Ints
    tails: float
    heads: float

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        tail, head = self.slots[i], self.slots[j]
        out[max(tail, 0)] += self.tails * (tail >= 0)
        out[max(head, 0)] += self.heads * (head >= 0)


def _factor_term(ends: Ends, slots: np.ndarray, names: Sequence[str]) -> Term:
    change = FactorChange(slots=slots, tails=ends.tails, heads=ends.heads)
    return Term(names, change, dyad_independent=True, features=slots)


@attrs.frozen
class _Covariate(Variant, dyad_independent=True):
    """The main effect of a number.

    Parameters
    ----------
    attr
        A numeric attribute x; several give a value each.
    """

    attr: Attribute = attrs.field(converter=as_attribute)

    def bind(self, network: Network) -> Term:
        ends, columns = self.ends, numeric(network, self.attr, self.ends.mode)
        values = np.column_stack([column for _, column in columns])
        change = CovariateChange(
            width=len(columns), values=values, tails=ends.tails, heads=ends.heads
        )
        names = [f"{type(self).__name__.lower()}.{name}" for name, _ in columns]
        return Term(names, change, dyad_independent=True, features=values)


class NodeCov(_Covariate, ends=Ends.BOTH):
    """The sum over edges (i, j) of x_i + x_j."""


class NodeICov(_Covariate, ends=Ends.RECEIVERS):
    """The sum over ties of the receiver's x."""


class NodeOCov(_Covariate, ends=Ends.SENDERS):
    """The sum over ties of the sender's x."""


class B1Cov(_Covariate, ends=Ends.FIRST_MODE):
    """The sum over edges of x at the first-mode end."""


class B2Cov(_Covariate, ends=Ends.SECOND_MODE):
    """The sum over edges of x at the second-mode end."""


@attrs.frozen
class _Factor(Variant, dyad_independent=True):
    """The main effect of a category.

    Parameters
    ----------
    attr
        A categorical attribute; several are crossed into one.
    base
        The positions of levels to leave out; an older form of `levels`.
    levels
        The levels that get a value; by default all but the first.
    """

    attr: Attribute = attrs.field(converter=as_attribute)
    base: Any = attrs.field(default=1, converter=frozen)
    levels: Any = attrs.field(default=-1, converter=frozen)

    def bind(self, network: Network) -> Term:
        levels = without_base(self.base, self.levels)
        chosen = categorical(network, self.attr, self.ends.mode).select(levels)
        require_some(chosen.levels, f"levels of {chosen.name!r}")
        names = chosen.names(type(self).__name__.lower(), per_level=True)
        return _factor_term(self.ends, chosen.codes, names)


class NodeFactor(_Factor, ends=Ends.BOTH):
    """For each level, the number of edge ends at nodes of that level."""


class NodeIFactor(_Factor, ends=Ends.RECEIVERS):
    """For each level, the number of ties that its nodes receive."""


class NodeOFactor(_Factor, ends=Ends.SENDERS):
    """For each level, the number of ties that its nodes send."""


class B1Factor(_Factor, ends=Ends.FIRST_MODE):
    """For each level in the first mode, the number of edges at its nodes."""


class B2Factor(_Factor, ends=Ends.SECOND_MODE):
    """For each level in the second mode, the number of edges at its nodes."""


class _NodeEffects(Variant, dyad_independent=True, names_nodes=True):
    """A value for each chosen node, named by its position in the graph, from 1."""

    def effects(self, network: Network, choice: Any) -> Term:
        nodes = self.ends.nodes(network)
        by_label = isinstance(choice, AsIs) or any(isinstance(x, str) for x in as_tuple(choice))
        labels = [network.labels[node] for node in nodes] if by_label else range(len(nodes))
        chosen = nodes[select(choice, labels, "nodes")]
        require_some(chosen, "nodes")
        # statnet numbers the first mode before the second.
        before = network.n - len(nodes) if self.ends.mode == 1 else 0
        stem = type(self).__name__.lower()
        names = [f"{stem}{k}" for k in (np.searchsorted(nodes, chosen) + before + 1).tolist()]
        return _factor_term(self.ends, ranks(chosen, network.n)[:-1], names)


@attrs.frozen
class _DirectedEffects(_NodeEffects):
    """Sender or receiver effects.

    Parameters
    ----------
    base
        The positions of nodes to leave out; an older form of `nodes`.
    nodes
        The nodes that get a value, chosen as levels are; by default all but the first.
    """

    base: Any = attrs.field(default=1, converter=frozen)
    nodes: Any = attrs.field(default=-1, converter=frozen)

    def bind(self, network: Network) -> Term:
        return self.effects(network, without_base(self.base, self.nodes))


class Sender(_DirectedEffects, ends=Ends.SENDERS):
    """The out-degree of each node, named by the node's position from 1."""


class Receiver(_DirectedEffects, ends=Ends.RECEIVERS):
    """The in-degree of each node, named by the node's position from 1."""


@attrs.frozen
class _ModeEffects(_NodeEffects):
    """Effects of the nodes of one mode.

    Parameters
    ----------
    nodes
        The nodes that get a value, by position within the mode or by label; by default all
        but the first.
    """

    nodes: Any = attrs.field(default=-1, converter=frozen)

    def bind(self, network: Network) -> Term:
        return self.effects(network, self.nodes)


class B1Sociality(_ModeEffects, ends=Ends.FIRST_MODE):
    """The degree of each first-mode node."""


class B2Sociality(_ModeEffects, ends=Ends.SECOND_MODE):
    """The degree of each second-mode node, numbered on from the first mode."""


@attrs.frozen
class Sociality(_NodeEffects, ends=Ends.UNDIRECTED):
    """The degree of each node, named by the node's position from 1.

    Parameters
    ----------
    attr
        Count only ties between nodes with the same value of this attribute.
    base
        The positions of nodes to leave out; an older form of `nodes`.
    levels
        The values of `attr` that count.
    nodes
        The nodes that get a value, chosen as levels are; by default all but the first.
    """

    attr: Attribute | None = attrs.field(default=None, converter=as_attribute)
    base: Any = attrs.field(default=1, converter=frozen)
    levels: Any = attrs.field(default=None, converter=frozen, validator=needs("attr"))
    nodes: Any = attrs.field(default=-1, converter=frozen)

    def bind(self, network: Network) -> Term:
        term = self.effects(network, without_base(self.base, self.nodes))
        if self.attr is None:
            return term
        match = NodeMatch(self.attr, levels=self.levels).bind(network)
        suffix = match.names[0].removeprefix("nodematch")
        return product(term, match, [name + suffix for name in term.names])
