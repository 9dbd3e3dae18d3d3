"""Terms on what a wave has formed, kept or changed since the wave before."""

from typing import Any, ClassVar

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.formulas.interpreter import Expression
from ergm.network.graph import Graph
from ergm.network.network import Network
from ergm.network.past import DyadSet, Past
from ergm.statistics.base import Statistic, Term
from ergm.statistics.coefficients import Renamed
from ergm.statistics.inputs import nested
from ergm.statistics.operators import CurvedWithin, Offset, Operator
from ergm.statistics.pooled import scaled, summed
from ergm.statistics.predictors import (
    Variables,
    as_predictor,
    extends,
    model_matrix,
    numbers_for,
    only_prefix,
)
from ergm.statistics.terms import Zeros
from ergm.statistics.views import NOWHERE, Route, View

__all__ = ["Change", "Cross", "Diss", "Form", "Persist"]

#: Whether the network that an operator looks at has a tie, as ``[before][now]``.
type Rule = tuple[tuple[int, int], tuple[int, int]]

UNION: Rule = (0, 1), (1, 1)
INTERSECTION: Rule = (0, 0), (0, 1)
PRESENT: Rule = (0, 1), (0, 1)
DIFFERENCE: Rule = (0, 1), (1, 0)


class _SinceLastWave(Route):
    earlier: DyadSet
    #: What a tie adds to the derived graph, 1, 0 or -1, if it is new and if it is old.
    if_new: int
    if_old: int

    def image(self, graph: Graph, i: int, j: int) -> tuple[int, int]:
        effect = self.if_old if self.earlier.holds(i, j) else self.if_new
        return (i, j if effect > 0 else ~j) if effect else NOWHERE


@attrs.frozen
class OverTime(Operator, sums_networks=True):
    """A term on the network that a `rule` makes of two waves, summed over the transitions."""

    rule: ClassVar[Rule]
    sign: ClassVar[int] = 1

    lm: Any = attrs.field(default=None, converter=as_predictor)
    subset: Any = attrs.field(default=True, converter=as_predictor)
    weights: Any = attrs.field(default=1, converter=as_predictor)

    @property
    def varies(self) -> bool:
        """Whether its coefficients may differ between transitions."""
        return not (self.lm is None and self.subset is True and self.weights == 1)

    def past_of(self, network: Network) -> Past:
        """The wave before the network."""
        if network.past is None:
            raise InputError(
                f"{type(self).__name__} needs an earlier wave, and must stand outside other "
                "operators on ties. Fit an ergm.NetSeries, or pass duration=, or make an "
                "ergm.TemporalModel."
            )
        return network.past

    def predictors(self, variables: Variables, fitted: int) -> dict[str, np.ndarray]:
        """What multiplies each statistic in each transition. The first few were `fitted`."""
        lm = self.lm or Expression("1")

        def columns_of(variables: Variables) -> dict[str, np.ndarray]:
            factors = self.sign * numbers_for(self.weights, "weights", variables)
            factors *= numbers_for(self.subset, "subset", variables) != 0
            return {name: factors * x for name, x in model_matrix(lm, variables).items()}

        if self.lm and not extends(columns_of, variables, fitted):
            raise InputError(
                f"lm=~{lm.text} says nothing of the waves after the last. Use a trend such as "
                "lm=~.Time, or give an ergm.TemporalModel the coefficients that you expect."
            )
        return columns_of(variables)

    def inner_network(self, network: Network) -> Network:
        earlier, edges = self.past_of(network).edges, network.edges
        is_old, is_gone = network.among(edges, earlier), ~network.among(earlier, edges)
        (_, if_new), (if_gone, if_old) = self.rule
        kept = edges[np.where(is_old, if_old, if_new) == 1], earlier[is_gone & (if_gone == 1)]
        return attrs.evolve(network.having(np.concatenate(kept)), past=None)

    def renamed(self, name: str, network: Network) -> str:
        return f"{only_prefix(self._prefixes(network), name)}~{name}"

    def bind(self, network: Network) -> Term:
        past, nodes = self.past_of(network), self.inner_network(network)
        if self.statistic.names_nodes and not past.same_nodes:
            raise InputError(
                "A term with a value for each node needs the same nodes in every wave. Use "
                "nodefactor with an attribute that names them."
            )
        weights = np.column_stack([*self.predictors(past.variables, past.fitted).values()])
        inner = summed(self.statistic, nodes, weights[-max(len(network.sizes), 1) :])
        term = inner if self.rule == PRESENT else self._viewed(inner, network, nodes)
        prefixes = self._prefixes(network) * len(inner.names)
        names = [f"{prefix}~{name}" for prefix, name in zip(prefixes, inner.names)]
        return attrs.evolve(term, names=names)

    def _viewed(self, inner: Term, network: Network, nodes: Network) -> Term:
        past, ((_, if_new), (if_gone, if_old)) = self.past_of(network), self.rule
        route = _SinceLastWave(
            earlier=past.compiled(network), if_new=if_new, if_old=if_old - if_gone
        )
        base = past.edges if if_gone else past.edges[:0]
        term = View(network, nodes, route, "", self.rule, base=base).term(inner)
        regular = inner if if_new else Zeros(inner.names).bind(network)
        return attrs.evolve(
            term,
            monotone=inner.monotone and if_old >= if_gone,
            by_past=(regular, self._if_old(inner, network)) if inner.dyad_independent else None,
        )

    def _if_old(self, inner: Term, network: Network) -> Term:
        """A dyad-independent term as it is on the ties of the wave before."""
        if effect := self.rule[1][1] - self.rule[1][0]:
            return inner if effect > 0 else scaled(inner, -1.0)
        return Zeros(inner.names).bind(network)

    def _prefixes(self, network: Network) -> list[str]:
        past, name = self.past_of(network), type(self).__name__
        if not past.fitted and self.lm is None:
            return [name]
        return [f"{name}({each})" for each in self.predictors(past.variables, past.fitted)]


class Form(OverTime, called="Form", rule=UNION):
    """A term on the ties that are in the wave or in the one before. It explains new ties.

    Parameters
    ----------
    statistic
        The term.
    lm
        How its coefficients change between transitions, as in ``~.Time`` or ``~factor(.TimeID)``.
        It can use ``.Time``, ``.TimeID``, ``.TimeDelta``, ``n`` and the waves' graph attributes.
    subset, weights
        Which transitions count, and by what to multiply each one's statistics.
    """


class Persist(OverTime, called="Persist", rule=INTERSECTION):
    """A term on the ties that are in both waves. It explains which ties last.

    Its arguments are those of `Form`.
    """


class Diss(OverTime, called="Diss", rule=INTERSECTION, sign=-1):
    """`Persist` with the opposite sign, so that a positive coefficient ends more ties."""


class Cross(OverTime, called="Cross", rule=PRESENT):
    """A term on the wave itself, whatever came before. Its arguments are those of `Form`."""


class Change(OverTime, called="Change", rule=DIFFERENCE):
    """A term on the dyads in which the two waves differ. Its arguments are those of `Form`."""


def over_time(statistic: Statistic) -> OverTime | None:
    """The operator of time that a statistic is, whatever its name and whether it is an offset."""
    while isinstance(statistic, Offset | Renamed):
        statistic = statistic.statistic
    if isinstance(statistic, CurvedWithin):
        return over_time(statistic.operator)
    return statistic if isinstance(statistic, OverTime) else None


def is_temporal(statistics: Any) -> bool:
    """Whether there is an operator of time among the statistics, at any depth."""
    return any(isinstance(each, OverTime) for each in nested(statistics))
