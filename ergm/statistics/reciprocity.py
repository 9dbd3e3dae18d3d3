"""Whether ties are returned."""

import math
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, one_of
from ergm.network.columns import Attribute, as_attribute
from ergm.network.graph import Graph
from ergm.network.network import Network
from ergm.runtime.compiling import Floats
from ergm.spelling import label
from ergm.statistics.arguments import between, flag, frozen, kept, needs
from ergm.statistics.base import Change, Statistic, Term
from ergm.statistics.combining import product
from ergm.statistics.homophily import NodeMatch
from ergm.statistics.nodes import NodeFactor
from ergm.statistics.thresholds import Thresholded
from ergm.statistics.valued import ValuedStatistic, require_within
from ergm.statistics.values import GreaterThan

__all__ = ["Asymmetric", "Mutual"]

_FORMS = "min", "nabsdiff", "product", "geometric", "threshold"
_MIN, _NABSDIFF, _PRODUCT = range(3)


class ReciprocityChange(Change):
    """A tie adds `always`, and `if_returned` more if the opposite tie exists."""

    always: float
    if_returned: float

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        out[0] += self.always + self.if_returned * graph.has_edge(j, i)


class ReturnedValueChange(Change):
    """The two values of a pair count by a `form`."""

    form: int

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        value, back = graph.tie, graph.value(j, i)
        if self.form == _MIN:
            out[0] += min(value, back) - min(0.0, back)
        elif self.form == _NABSDIFF:
            out[0] += abs(back) - abs(value - back)
        else:
            out[0] += value * back if self.form == _PRODUCT else math.sqrt(value * back)


@attrs.frozen
class _ValuedMutual(ValuedStatistic, kinds=("directed",), called="mutual"):
    form: str

    def bind(self, network: Network) -> Term:
        name = f"mutual.{self.form.replace('geometric', 'geom.mean')}"
        if self.form == "geometric":
            require_within(name, network, 0)
        return Term([name], ReturnedValueChange(form=_FORMS.index(self.form)), reciprocal=True)


def _split(network: Network, stem: str, change: Change, dyads: Statistic | None) -> Term:
    """Count only the dyads that `dyads`, which is symmetric, counts, under its names."""
    term = Term([stem], change, features=np.zeros(network.n), reciprocal=True, pairwise=True)
    if dyads is None:
        return term
    counted = dyads.bind(network)
    return product(counted, term, [f"{stem}.{name.partition('.')[2]}" for name in counted.names])


@attrs.frozen
class Mutual(Statistic, monotone=True, kinds=("directed",)):
    """The number of pairs of nodes with a tie in each direction.

    Parameters
    ----------
    same
        Count only pairs with the same value of this attribute.
    by
        Instead, count for each level of this attribute the ends of mutual pairs.
    diff
        Whether each level of `same` gets a value of its own.
    keep
        An older name for `levels`.
    levels
        The levels that count.
    form
        For valued ties, where it comes first: what the two values of a pair count. That is their
        "min" (the default), their "product", their "geometric" mean, or minus their absolute
        difference, "nabsdiff". With "threshold", the pair counts 1 if both are above it.
    threshold
        That value.
    """

    same: Attribute | None = attrs.field(default=None, converter=as_attribute)
    by: Attribute | None = attrs.field(default=None, converter=as_attribute)
    diff: bool = attrs.field(default=False, validator=[flag, needs("same", "by")])
    keep: Any = attrs.field(default=None, converter=frozen, validator=needs("same", "by"))
    levels: Any = attrs.field(default=None, converter=frozen, validator=needs("same", "by"))
    form: str | None = None
    threshold: float = attrs.field(default=0, validator=between(0))

    def __attrs_post_init__(self) -> None:
        if self.same is not None and self.by is not None:
            raise InputError("mutual takes same or by, not both. Use a term for each.")

    def valued(self) -> Statistic:
        if self.by is not None or (self.same is not None and self.form is not None):
            raise InputError(
                "On valued ties mutual takes only a form. Or use B(~mutual(...), ...)."
            )
        form = one_of(self.form or self.same or "min", "The form of mutual", _FORMS)
        if form != "threshold":
            return _ValuedMutual(form)
        name = f"mutual.{label(self.threshold)}"
        return Thresholded(Mutual(), GreaterThan(self.threshold), name=name)

    def bind(self, network: Network) -> Term:
        if self.form is not None or self.threshold:
            raise InputError("The form of mutual is for valued ties. Pass response=, or drop it.")
        change, levels = ReciprocityChange(if_returned=1), kept(self.keep, self.levels)
        if self.by is not None:
            return _split(network, "mutual.by", change, NodeFactor(self.by, levels=levels))
        dyads = None if self.same is None else NodeMatch(self.same, self.diff, levels=levels)
        return _split(network, "mutual.same" if self.diff else "mutual", change, dyads)


@attrs.frozen
class Asymmetric(Statistic, kinds=("directed",)):
    """The number of pairs of nodes with a tie in exactly one direction.

    Parameters
    ----------
    attr
        Count only pairs with the same value of this attribute.
    diff
        Whether each level gets a value of its own.
    keep
        An older name for `levels`.
    levels
        The levels that count.
    """

    attr: Attribute | None = attrs.field(default=None, converter=as_attribute)
    diff: bool = attrs.field(default=False, validator=[flag, needs("attr")])
    keep: Any = attrs.field(default=None, converter=frozen, validator=needs("attr"))
    levels: Any = attrs.field(default=None, converter=frozen, validator=needs("attr"))

    def bind(self, network: Network) -> Term:
        dyads = (
            None if self.attr is None else NodeMatch(self.attr, self.diff, self.keep, self.levels)
        )
        return _split(network, "asymmetric", ReciprocityChange(always=1, if_returned=-2), dyads)
