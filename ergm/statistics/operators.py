"""What statistics made from other statistics have in common."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any, ClassVar, Self

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.network.network import Network
from ergm.statistics.base import Statistic, Term
from ergm.statistics.combining import Entries, combined
from ergm.statistics.curved import Curved, is_curved
from ergm.statistics.formula import require_few
from ergm.statistics.terms import Terms, Zeros, bind
from ergm.statistics.vocabulary import as_statistics


class Shorthand(Statistic, takes_values=True):
    """A statistic that stands for others. A model holds those, so that each keeps its nature."""

    def parts(self, network: Network) -> Sequence[Statistic]:
        """The statistics that it stands for."""
        raise NotImplementedError

    def summarized(self, network: Network) -> Sequence[Statistic]:
        """Those that `ergm.summary` shows."""
        return self.parts(network)

    def bind(self, network: Network) -> Term:
        terms = Terms(expand([self], network), network)
        return combined(terms, Entries.scaling(np.ones(len(terms))), terms.names)


@attrs.frozen
class Joined(Shorthand):
    """Several statistics as one."""

    statistics: tuple[Statistic, ...] = attrs.field(converter=as_statistics)

    def parts(self, network: Network) -> Sequence[Statistic]:
        return self.statistics


def as_operand(given: Any) -> Statistic:
    """A statistic, a formula or a list, as one statistic."""
    first, *others = statistics = as_statistics(given)
    return Joined(statistics) if others else first


@attrs.frozen
class Operator(Statistic, takes_values=True):
    """A statistic around another. Around several, it stands for one around each."""

    #: Whether its values are linear in those of the other, so that decays and offsets pass through.
    linear: ClassVar[bool] = True

    statistic: Statistic = attrs.field(converter=as_operand)

    def around(self, statistic: Statistic) -> Self:
        """The same operator around another statistic."""
        return self if statistic is self.statistic else attrs.evolve(self, statistic=statistic)

    def inner_network(self, network: Network) -> Network:
        """The network that the other statistic sees."""
        return network

    def renamed(self, name: str, network: Network) -> str:
        """What it calls a value of the other statistic."""
        return name

    def named(self, term: Term, network: Network) -> Term:
        """A term with its values so renamed."""
        return attrs.evolve(term, names=[self.renamed(name, network) for name in term.names])


@attrs.frozen
class Offset(Operator, linear=False):
    """A term whose coefficients are given to a fit, instead of being estimated.

    Parameters
    ----------
    statistic
        The term.
    """

    def __attrs_post_init__(self) -> None:
        refuse_offset(self.statistic)

    def renamed(self, name: str, network: Network) -> str:
        return f"offset({name})"

    def bind(self, network: Network) -> Term:
        return self.named(bind(self.statistic, network), network)


@attrs.frozen
class GivenOffset(Offset):
    """An offset that carries its `coefficients`."""

    coefficients: tuple[float, ...] = attrs.field(converter=tuple[float, ...])

    def renamed(self, name: str, network: Network) -> str:
        return name


def refuse_offset(*operands: Statistic) -> None:
    """Refuse an offset where it would have no coefficient of its own."""
    if any(isinstance(operand, Offset) for operand in operands):
        raise InputError("An offset cannot be part of this term. Put offset(...) outermost.")


def operand_terms(statistics: Iterable[Statistic], network: Network) -> Terms:
    """Statistics that lose their own coefficients in a term, bound to its network."""
    refuse_offset(*(parts := expand(statistics, network)))
    return Terms(parts, network)


@attrs.frozen
class CurvedWithin(Curved, takes_values=True):
    """A linear operator around a statistic whose shape is estimated."""

    operator: Operator

    fixed = False

    def __attrs_post_init__(self) -> None:
        pass

    @property
    def inner(self) -> Curved:
        """The curved statistic."""
        assert isinstance(self.operator.statistic, Curved)
        return self.operator.statistic

    cutoff = property(lambda self: self.inner.cutoff)
    shape = property(lambda self: self.inner.shape)
    default_shape = property(lambda self: self.inner.default_shape)
    least_shape = property(lambda self: self.inner.least_shape)

    @property
    def family(self) -> str:
        return f"{self.operator.around(Zeros(()))!r} {self.inner.family}"

    def coefficient_names(self, network: Network) -> tuple[str, str]:
        weight, shape = self.inner.coefficient_names(self.operator.inner_network(network))
        return self.operator.renamed(weight, network), self.operator.renamed(shape, network)

    def at(self, shape: float) -> Statistic:
        return self.operator.around(self.inner.at(shape))

    def slope_at(self, shape: float) -> Statistic:
        return self.operator.around(self.inner.slope_at(shape))

    def histogram(self, size: int) -> Statistic:
        return self.operator.around(self.inner.histogram(size))

    def weights(self, shape: float, size: int) -> np.ndarray:
        return self.inner.weights(shape, size)

    def stem(self, network: Network) -> str:
        return self.coefficient_names(network)[0]

    def largest_count(self, network: Network) -> int:
        return self.inner.largest_count(self.operator.inner_network(network))


def expand(
    statistics: Iterable[Statistic], network: Network, summary: bool = False
) -> tuple[Statistic, ...]:
    """The statistics with each `Shorthand` written out, and with offsets and decays outermost."""
    return _expand(statistics, lambda: network, summary)


def _expand(
    statistics: Iterable[Statistic], network: Callable[[], Network], summary: bool
) -> tuple[Statistic, ...]:
    found: list[Statistic] = []
    for each in statistics:
        if isinstance(each, Shorthand):
            parts = each.summarized(network()) if summary else each.parts(network())
            found += _expand(parts, network, summary)
            require_few(len(found))
        elif isinstance(each, Operator):
            inner = cache(partial(lambda operator: operator.inner_network(network()), each))
            found += [_applied(each, x) for x in _expand([each.statistic], inner, summary)]
        else:
            found.append(each)
    return tuple(found)


def _applied(operator: Operator, statistic: Statistic) -> Statistic:
    if operator.linear and isinstance(statistic, Offset):
        return statistic.around(_applied(operator, statistic.statistic))
    refuse_offset(statistic)
    applied = operator.around(statistic)
    return CurvedWithin(applied) if operator.linear and is_curved(statistic) else applied
