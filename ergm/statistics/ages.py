"""Statistics of the ages of ties, for the `monitor` of `ergm.evolve`. A new tie has age 1."""

import math
from typing import Any, ClassVar

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.network.columns import Attribute, as_attribute
from ergm.network.network import Network, no_edges
from ergm.network.tie_spells import TieSpells
from ergm.statistics.arguments import between, frozen
from ergm.statistics.base import Statistic, Term, term_name
from ergm.statistics.covariates import EdgeCov
from ergm.statistics.edges import Edges
from ergm.statistics.mixing import NodeMix
from ergm.statistics.nodes import NodeFactor
from ergm.statistics.operators import operand_terms
from ergm.statistics.vocabulary import as_statistics

__all__ = [
    "EdgeAges",
    "EdgeCov_Ages",
    "EdgeCov_Mean_Age",
    "Edge_Ages",
    "Edges_AgeInterval",
    "Mean_Age",
    "NodeFactor_Mean_Age",
    "NodeMix_Mean_Age",
]


class OfAges(Statistic):
    """The sum or the mean of the ages of ties, each weighted by what it adds to some terms."""

    is_mean: ClassVar[bool] = False

    def weighing(self) -> tuple[Statistic, ...]:
        """Those terms."""
        return (Edges(),)

    def renamed(self, name: str) -> str:
        """What it calls the ages that one of their values weighs."""
        return term_name(type(self))

    def over(self, spells: TieSpells, steps: range, network: Network) -> dict[str, np.ndarray]:
        """Each of its values at each of these steps."""
        terms = operand_terms(self.weighing(), network)
        if not terms.dyad_independent:
            raise InputError(f"Ages can be weighed only by dyad-independent terms: {terms.names}.")
        weights = terms.change_statistics(no_edges(), spells.dyads)
        totals = spells.totals(weights, steps)
        onsets = spells.totals(weights * spells.onsets[:, None], steps)
        ages = np.add(steps, 1)[:, None] * totals - onsets
        if self.is_mean:
            empty = np.full(ages.shape, float(getattr(self, "emptyval", 0)))
            ages = np.divide(ages, totals, out=empty, where=spells.totals(weights != 0, steps) > 0)
        return dict(zip(map(self.renamed, terms.names), ages.T))

    def bind(self, network: Network) -> Term:
        raise InputError(
            f"{term_name(type(self))} can only be monitored, in ergm.evolve. To fit the mean "
            "duration of ties, pass duration=."
        )


@attrs.frozen
class Mean_Age(OfAges, is_mean=True):
    """The mean age of the ties.

    Parameters
    ----------
    emptyval
        The value while there is no tie.
    """

    emptyval: float = attrs.field(default=0, validator=between(-math.inf))


@attrs.frozen
class Edge_Ages(OfAges):
    """The sum of the ages of the ties."""


@attrs.frozen
class Edges_AgeInterval(OfAges):
    """The number of ties of some ages.

    Parameters
    ----------
    from_, to
        The least age that counts, and the least that no longer does. Each may be several.
    """

    from_: Any = attrs.field(converter=frozen)
    to: Any = attrs.field(default=math.inf, converter=frozen)

    def over(self, spells: TieSpells, steps: range, network: Network) -> dict[str, np.ndarray]:
        try:
            bounds = np.column_stack(np.broadcast_arrays(self.from_, self.to)).astype(float)
        except TypeError, ValueError:
            bounds = np.zeros((1, 2))
        if not (bounds[:, 0] < bounds[:, 1]).all():
            raise InputError("edges.ageinterval needs each `from` to be a number below its `to`.")
        ones = np.ones((len(spells.dyads), 1))
        return {
            f"edges.age{low:g}to{high:g}".replace("inf", "Inf"): spells.aged(low, high)
            .totals(ones, steps)
            .ravel()
            for low, high in bounds
        }


@attrs.frozen
class EdgeAges(OfAges, called="EdgeAges"):
    """The sum over ties of their age times what they add to dyad-independent terms.

    Parameters
    ----------
    statistics
        The terms.
    """

    statistics: tuple[Statistic, ...] = attrs.field(converter=as_statistics)

    def weighing(self) -> tuple[Statistic, ...]:
        return self.statistics

    def renamed(self, name: str) -> str:
        return f"EdgeAges~{name}"


@attrs.frozen(eq=False)
class EdgeCov_Ages(OfAges):
    """The sum over ties of their age times a covariate. The arguments are those of `edgecov`."""

    x: Any
    attrname: str | bool | None = None

    def weighing(self) -> tuple[Statistic, ...]:
        return (EdgeCov(self.x, self.attrname),)

    def renamed(self, name: str) -> str:
        return name.replace("edgecov", term_name(type(self)), 1)


class EdgeCov_Mean_Age(EdgeCov_Ages, is_mean=True):
    """The mean age of the ties, weighted by a covariate."""


@attrs.frozen
class NodeFactor_Mean_Age(OfAges, is_mean=True):
    """For each level of an attribute, the mean age of the ties of its nodes.

    Parameters
    ----------
    attr, levels
        As for `nodefactor`, but by default all levels count.
    """

    attr: Attribute = attrs.field(converter=as_attribute)
    levels: Any = attrs.field(default=None, converter=frozen)

    def weighing(self) -> tuple[Statistic, ...]:
        return (NodeFactor(self.attr, levels=self.levels),)

    def renamed(self, name: str) -> str:
        return name.replace("nodefactor", "nodefactor.mean.age", 1)


@attrs.frozen
class NodeMix_Mean_Age(OfAges, is_mean=True):
    """For each pair of levels of an attribute, the mean age of the ties between them.

    Parameters
    ----------
    attr, levels, levels2
        As for `nodemix`, but by default all pairs count.
    """

    attr: Attribute = attrs.field(converter=as_attribute)
    levels: Any = attrs.field(default=None, converter=frozen)
    levels2: Any = attrs.field(default=None, converter=frozen)

    def weighing(self) -> tuple[Statistic, ...]:
        return (NodeMix(self.attr, levels=self.levels, levels2=self.levels2),)

    def renamed(self, name: str) -> str:
        return name.replace("mix", "nodemix.mean.age", 1)
