"""A model without its coefficients: a network, statistics and constraints."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, listing, suggestion
from ergm.models.constraint_formulas import as_constraints
from ergm.models.snapshot import snapshot
from ergm.network.constraints import Constraint, KnownPast, fixed_by
from ergm.network.convert import as_network
from ergm.network.joining import SeparateNetworks
from ergm.network.layering import Layout, WithinLayers
from ergm.network.network import Network
from ergm.network.responses import require_reference
from ergm.network.space import SampleSpace
from ergm.reporting.tables import distinct
from ergm.spelling import label
from ergm.statistics.base import Statistic, Term
from ergm.statistics.coefficients import Tangent, bending, touching
from ergm.statistics.curved import Curved, is_curved
from ergm.statistics.operators import GivenOffset, Offset, expand
from ergm.statistics.taper import Taper
from ergm.statistics.terms import Terms, bind
from ergm.statistics.vocabulary import as_statistics


@attrs.frozen(eq=False, slots=False, init=False)
class Specification:
    """What a family of models shares. Models made from one reuse its compiled terms."""

    network: Network
    statistics: tuple[Statistic, ...]
    constraints: tuple[Constraint, ...]

    def __init__(self, network: Any, statistics: Any, constraints: Any = None) -> None:
        if (network := as_network(network)).graph_attributes:
            network = attrs.evolve(network, graph_attributes=snapshot(network.graph_attributes))
        require_reference(network)
        constraints = snapshot(as_constraints(constraints))
        for each in (each for each in constraints if isinstance(each, SeparateNetworks)):
            network = network if network.sizes else attrs.evolve(network, sizes=each.sizes)
        separate = SeparateNetworks(network.sizes)
        constraints += (separate,) * bool(
            network.past and network.sizes and separate not in constraints
        )
        if not (statistics := expand(snapshot(as_statistics(statistics)), network)):
            raise InputError("The formula gives no statistics. Add one, such as 'edges'.")
        self.__attrs_init__(network, statistics, constraints)

    @cached_property
    def space(self) -> SampleSpace:
        """The graphs that meet the constraints."""
        space = SampleSpace.whole(self.network)
        for constraint in *fixed_by(self.network), KnownPast(), WithinLayers(), *self.constraints:
            space = constraint.restrict(space)
        if self.network.is_valued and not space.dyad_independent:
            raise InputError(
                "Valued ties take only constraints that fix dyads, such as blocks, fixedas or "
                "Dyads. Drop those on the degrees or the number of edges."
            )
        if self.network.is_mixed and _binds_undirected(space):
            raise InputError(
                "Where only some layers are directed, constraints on the degrees must be given for "
                "a directed layer alone, as in constraints={'advice': 'odegrees'}."
            )
        space.require(self.network.edges, "The network")
        space.require_connected()
        return space

    @cached_property
    def terms(self) -> Terms:
        """The statistics bound to the network, with curved ones at their starting decays."""
        return Terms([_fixed(each, start_of) for each in self.statistics], self.network)

    @cached_property
    def _names_by_statistic(self) -> list[Sequence[str]]:
        return [
            statistic.coefficient_names(self.network) if is_curved(statistic) else part.names
            for statistic, part in zip(self.statistics, self.terms.parts)
        ]

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The name of each coefficient. A curved term has two: its weight and its decay."""
        return tuple(distinct(chain.from_iterable(self._names_by_statistic)))

    @cached_property
    def places(self) -> list[slice]:
        """Where each statistic's coefficients lie."""
        ends = accumulate(map(len, self._names_by_statistic), initial=0)
        return [slice(*pair) for pair in pairwise(ends)]

    @cached_property
    def decays(self) -> dict[int, Curved]:
        """The curved statistics, by the place of their decay among the coefficients."""
        pairs = zip(self.places, self.statistics)
        return {place.stop - 1: statistic for place, statistic in pairs if is_curved(statistic)}

    @cached_property
    def given(self) -> dict[int, float]:
        """The coefficients that the formula itself gives, by their places."""
        return {
            place: value
            for statistic, places in zip(self.statistics, self.places)
            if isinstance(statistic, GivenOffset)
            for place, value in enumerate(statistic.coefficients, places.start)
        }

    @property
    def tangents(self) -> list[tuple[slice, Tangent]]:
        """Each tangent of a nonlinear curve, with the place of its parameters."""
        pairs = zip(self.places, map(bending, self.statistics))
        return [(place, tangent) for place, tangent in pairs if tangent and not tangent.constant]

    def touching(self, coefficients: np.ndarray) -> Specification:
        """The same, with each nonlinear curve as its tangent at these coefficients."""
        if not self.tangents:
            return self
        statistics, point = list(self.statistics), coefficients[:0]
        for k, (statistic, place) in enumerate(zip(self.statistics, self.places)):
            if tangent := bending(statistic):
                # A constant part follows the part with the parameters.
                point = point if tangent.constant else coefficients[place]
                statistics[k] = touching(statistic, point)
        return Specification(self.network, statistics, self.constraints)

    def read_coefficients(self, given: Any) -> np.ndarray:
        """As `read_values`. Those that the formula gives may be left out."""
        names, own = self.names, self.given
        if own and hasattr(given, "items"):
            given = {names[place]: value for place, value in own.items()} | dict(given.items())
        elif own and np.size(given) != len(names):
            rest = tuple(name for place, name in enumerate(names) if place not in own)
            return self.read_coefficients(dict(zip(rest, read_values(given, rest, "coefficients"))))
        return read_values(given, names, "coefficients")

    def read_offsets(self, offsets: Any) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients that are 0 but for the offsets, and which those are."""
        names = self.names
        values, fixed = np.zeros(len(names)), np.zeros(len(names), bool)
        for statistic, places in zip(self.statistics, self.places):
            fixed[places] = isinstance(statistic, Offset)
        values[list(self.given)] = list(self.given.values())
        asked = fixed & ~np.isin(np.arange(len(names)), list(self.given))
        offset_names = tuple(name for name, is_offset in zip(names, asked) if is_offset)
        if (offsets is None) != (not offset_names) and (offset_names or np.size(offsets)):
            raise InputError(
                f"Give the coefficients of {listing(offset_names)} as offsets=[...]."
                if offset_names
                else "offsets were given, but no term is marked offset(...)."
            )
        if isinstance(offsets, Mapping):
            offsets = {k if k in names else f"offset({k})": v for k, v in offsets.items()}
        if offset_names:
            values[asked] = read_values(offsets, offset_names, "offsets")
        return values, fixed

    def on(self, network: Network) -> Specification:
        """The same on a network with the same nodes."""
        return Specification(network, self.statistics, self.constraints)

    def terms_at(self, coefficients: np.ndarray) -> Terms:
        """The statistics with curved ones at the decays among `coefficients`."""
        if all(coefficients[place] == start_of(each) for place, each in self.decays.items()):
            return self.terms
        shapes = {each: float(coefficients[place]) for place, each in self.decays.items()}
        statistics = [_fixed(each, shapes.__getitem__) for each in self.statistics]
        parts = [
            part if new is given else _briefly_named(bind(new, self.network))
            for given, new, part in zip(self.statistics, statistics, self.terms.parts)
        ]
        return Terms(statistics, self.network, parts)


def _binds_undirected(space: SampleSpace) -> bool:
    """Whether there are limits on the degrees of an undirected layer, as if it were directed."""
    network = space.network
    nodes = ~np.array([layer.directed for layer in network.layers])[Layout(network).layers]
    return bool(
        (space.lower is not None and space.lower[:, nodes].any())
        or (space.upper is not None and (space.upper[:, nodes] < network.n).any())
    )


def _fixed(statistic: Statistic, shape_of: Callable[[Curved], float]) -> Statistic:
    """The statistic with any decays that it has fixed."""
    if isinstance(statistic, Taper):
        return Taper([_fixed(each, shape_of) for each in statistic.statistics], statistic.r)
    return statistic.at(shape_of(statistic)) if is_curved(statistic) else statistic


def _briefly_named(term: Term) -> Term:
    """The term with the digits of an estimated decay rounded in its names."""
    names = [re.sub(r"\d+\.\d{4,}$", lambda m: label(round(float(m[0]), 3)), n) for n in term.names]
    return attrs.evolve(term, names=names)


def start_of(statistic: Curved) -> float:
    """The decay from which an estimate starts."""
    return statistic.default_shape if statistic.shape is None else statistic.shape


def read_values(given: Any, names: tuple[str, ...], what: str) -> np.ndarray:
    """Check numbers given in the order of `names`, or by name in a mapping or Series."""
    if isinstance(given, Mapping) or (hasattr(given, "items") and _named(given.keys())):
        given = _in_order(given, names, what)
    try:
        values = np.array(given, float, ndmin=1)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} must be numbers, not {given!r}.") from error
    if values.shape != (len(names),):
        lacking = f" None is given for {listing(names[values.size :])}."
        raise InputError(
            f"The model needs {len(names)} {what}, for {listing(names, 10)}, "
            f"but got {values.size}.{lacking if values.size < len(names) else ''}"
        )
    if np.isnan(values).any():
        undefined = listing(name for name, value in zip(names, values) if np.isnan(value))
        raise InputError(f"The {what[:-1]} of {undefined} is NaN. Give it a number.")
    values.flags.writeable = False
    return values


def _named(keys: Any) -> bool:
    return all(isinstance(key, str) for key in keys)


def _in_order(given: Any, names: tuple[str, ...], what: str) -> list[Any]:
    noun = what[:-1] if what in ("targets", "durations") else "coefficient"
    if tuple(given.keys()) == names:
        return [value for _, value in given.items()]
    for name, _ in given.items():
        if name not in names:
            raise InputError(
                f"The model has no {noun} {name!r}; it has {listing(names, 10)}."
                f"{suggestion(name, names)}"
            )
    if lacking := [name for name in names if name not in given]:
        raise InputError(f"No {noun} is given for {listing(lacking)}.")
    return [given[name] for name in names]
