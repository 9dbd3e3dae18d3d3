"""A model without its coefficients: a network, statistics and constraints."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, listing, suggestion
from ergm.network.constraints import (
    Blocks,
    BoundedDegrees,
    Constraint,
    FixedDegrees,
    FixedEdgeCount,
    Observed,
)
from ergm.network.convert import as_network
from ergm.network.network import Network
from ergm.network.space import SampleSpace
from ergm.statistics.base import Statistic
from ergm.statistics.curved import Curved
from ergm.statistics.formula import parse
from ergm.statistics.terms import Terms
from ergm.statistics.vocabulary import as_statistics

_CONSTRAINTS = {
    "bd": BoundedDegrees,
    "blocks": Blocks,
    "edges": FixedEdgeCount,
    "degrees": lambda: FixedDegrees(),
    "odegrees": lambda: FixedDegrees("out"),
    "idegrees": lambda: FixedDegrees("in"),
    "b1degrees": lambda: FixedDegrees("b1"),
    "b2degrees": lambda: FixedDegrees("b2"),
    "observed": Observed,
}


def as_constraints(given: Any) -> tuple[Constraint, ...]:
    """Read None, a formula, a constraint, or a list of formulas and constraints."""
    if given is None:
        return ()
    if isinstance(given, Constraint):
        return (given,)
    if isinstance(given, str):
        return () if given.strip("~. ") == "" else tuple(parse(given, _CONSTRAINTS))
    if isinstance(given, list | tuple):
        return tuple(constraint for item in given for constraint in as_constraints(item))
    raise InputError(
        f"{given!r} is not a constraint. Give a formula such as 'bd(maxout=3) + edges', or "
        "instances of the classes in ergm.constraints."
    )


def is_curved(statistic: Statistic) -> bool:
    """Whether the statistic has a decay that counts among the coefficients."""
    return isinstance(statistic, Curved) and not statistic.fixed


@attrs.frozen(eq=False, slots=False)
class Specification:
    """What a family of models shares. Models made from one reuse its compiled terms."""

    network: Network = attrs.field(converter=as_network)
    statistics: tuple[Statistic, ...] = attrs.field(converter=as_statistics)
    constraints: tuple[Constraint, ...] = attrs.field(converter=as_constraints, default=None)

    @cached_property
    def space(self) -> SampleSpace:
        """The graphs that meet the constraints."""
        space = SampleSpace.whole(self.network)
        for constraint in self.constraints:
            space = constraint.restrict(space)
        space.require(self.network.edges, "The network")
        return space

    @cached_property
    def terms(self) -> Terms:
        """The statistics bound to the network, with curved ones at their starting decays."""
        return Terms([_at_start(statistic) for statistic in self.statistics], self.network)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The name of each coefficient. A curved term has two: its weight and its decay."""
        names: list[str] = []
        for statistic, part in zip(self.statistics, self.terms.parts):
            if isinstance(statistic, Curved) and not statistic.fixed:
                names.extend(statistic.coefficient_names(self.network))
            else:
                names.extend(part.names)
        return tuple(names)

    @cached_property
    def decays(self) -> dict[int, int]:
        """For the place of each curved statistic, the place of its decay among the coefficients."""
        curved = [k for k, statistic in enumerate(self.statistics) if is_curved(statistic)]
        return {k: self.terms.slices[k].stop + earlier for earlier, k in enumerate(curved)}

    def terms_at(self, coefficients: np.ndarray) -> Terms:
        """The statistics with curved ones at the decays among `coefficients`."""
        if not self.decays:
            return self.terms
        statistics: list[Any] = list(self.statistics)
        for k, place in self.decays.items():
            statistics[k] = statistics[k].at(coefficients[place])
        return Terms(statistics, self.network)

    def read_coefficients(self, given: Any) -> np.ndarray:
        """Check coefficients given in order, or by name in a mapping or Series."""
        names = self.names
        if isinstance(given, Mapping) or (hasattr(given, "items") and _named(given.keys())):
            given = _in_order(given, names)
        try:
            values = np.array(given, float, ndmin=1)
        except (TypeError, ValueError) as error:
            raise InputError(f"Coefficients must be numbers, not {given!r}.") from error
        if values.shape != (len(names),):
            lacking = f" None is given for {listing(names[values.size :])}."
            raise InputError(
                f"The model needs {len(names)} coefficients, for {listing(names, 10)}, "
                f"but got {values.size}.{lacking if values.size < len(names) else ''}"
            )
        if np.isnan(values).any():
            undefined = listing(name for name, value in zip(names, values) if np.isnan(value))
            raise InputError(f"The coefficient of {undefined} is NaN. Give it a number.")
        values.flags.writeable = False
        return values


def _at_start(statistic: Statistic) -> Statistic:
    if not isinstance(statistic, Curved) or statistic.fixed:
        return statistic
    return statistic.at(statistic.default_shape if statistic.shape is None else statistic.shape)


def _named(keys: Any) -> bool:
    return all(isinstance(key, str) for key in keys)


def _in_order(given: Any, names: tuple[str, ...]) -> list[Any]:
    if tuple(given.keys()) == names:
        return [value for _, value in given.items()]
    for name in given.keys():  # noqa: SIM118 - a Series iterates over its values
        if name not in names:
            raise InputError(
                f"The model has no coefficient {name!r}; it has {listing(names, 10)}."
                f"{suggestion(name, names)}"
            )
    if lacking := [name for name in names if name not in given]:
        raise InputError(f"No coefficient is given for {listing(lacking)}.")
    return [given[name] for name in names]
