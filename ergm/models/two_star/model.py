"""The two-star model."""

import math
from functools import cached_property, partial
from typing import Any, Self

import attrs
import numpy as np

from ergm.errors import InputError, finite_number
from ergm.models.base import ERGM
from ergm.models.two_star.auxiliary import AuxiliaryForm
from ergm.models.two_star.ising import IsingForm
from ergm.models.two_star.phase import Phase
from ergm.network.convert import as_network
from ergm.network.network import Network
from ergm.statistics import Edges, KStar
from ergm.statistics.base import Statistic

NAMES = ("edges", "kstar2")


def _undirected(source: Any) -> Network:
    network = as_network(source)
    if network.kind != "undirected":
        raise InputError(
            f"The two-star model is for undirected one-mode networks, and this one is "
            f"{network.kind}. Use GeneralModel."
        )
    return network


def _identity(network: Network) -> object:
    bare = isinstance(network.labels, range) and not len(network.edges) and not network.attributes
    return network.n if bare else network


@attrs.frozen(slots=False, repr=False)
class TwoStarModel(ERGM):
    """The ERGM over edges and two-stars, in the paper's parameters.

    In spins y = 2x - 1 its Hamiltonian is θ2 / (n - 1) T(y) + θ1 E(y), up to a constant.

    Parameters
    ----------
    n
        A number of nodes, or a graph that supplies labels and attributes.
    theta1
        The external field. Its sign says whether graphs are denser or sparser than 1/2.
    theta2
        The coupling between dyads that share a node. The critical point is (0, 1/2).

    Examples
    --------
    >>> import ergm
    >>> model = ergm.TwoStarModel(1000, theta1=0.25, theta2=0.25)
    >>> model.phase.regime, round(model.phase.densities[0], 4)
    ('uniqueness', 0.7185)
    """

    _network: Network = attrs.field(alias="n", converter=_undirected, eq=_identity)
    theta1: float = attrs.field(converter=partial(finite_number, name="theta1"))  # type: ignore[misc]
    theta2: float = attrs.field(converter=partial(finite_number, name="theta2"))  # type: ignore[misc]

    @classmethod
    def from_beta(cls, n: Any, beta1: float, beta2: float) -> Self:
        """The model with Hamiltonian β2 / (n - 1) T(x) + (β1 + β2 / (n - 1)) E(x)."""
        beta1, beta2 = finite_number(beta1, "beta1"), finite_number(beta2, "beta2")
        return cls(n, (beta1 + beta2) / 2, beta2 / 4)

    @classmethod
    def from_coefficients(cls, n: Any, edges: float, kstar2: float) -> Self:
        """The model with these coefficients on the raw counts of edges and two-stars."""
        edges, kstar2 = finite_number(edges, "edges"), finite_number(kstar2, "kstar2")
        network = _undirected(n)
        return cls.from_beta(network, edges - kstar2, kstar2 * (network.n - 1))

    @classmethod
    def from_degrees(cls, graph: Any) -> Self:
        """The closed-form estimate from the mean and variance of a graph's degrees.

        It solves m = tanh(2 θ2 m + θ1) and variance = (n - 1) v / (4 (1 - θ2 v)), where
        v = 1 - m², and is consistent as n grows. If that would leave the observed density
        metastable, θ2 is lowered to where the two phases coexist.
        """
        network = _undirected(graph)
        degrees = np.bincount(network.edges.ravel(), minlength=network.n)
        if len(network.missing) or degrees.var() == 0:
            raise InputError(
                "The closed form needs a fully observed graph whose degrees are not all equal. "
                "Use ergm.fit."
            )
        m = 2 * degrees.mean() / (network.n - 1) - 1
        theta2 = 1 / (1 - m**2) - (network.n - 1) / (4 * degrees.var())
        coexisting = math.atanh(m) / (2 * m) if m else 0.5
        if theta2 >= coexisting:
            return cls(network, 0.0, coexisting)
        return cls(network, math.atanh(m) - 2 * theta2 * m, theta2)

    def __repr__(self) -> str:
        return f"TwoStarModel(n={self.n}, theta1={self.theta1!r}, theta2={self.theta2!r})"

    @property
    def network(self) -> Network:
        return self._network

    @property
    def statistics(self) -> tuple[Statistic, ...]:
        return Edges(), KStar(2)

    @property
    def parameters(self) -> np.ndarray:
        two_stars = self.beta2 / max(self.n - 1, 1)
        return np.array([self.beta1 + two_stars, two_stars])

    @property
    def typical_edge_count(self) -> float:
        return max(self.phase.densities) * self.network.dyad_count

    @property
    def beta1(self) -> float:
        """The paper's β1."""
        return 2 * self.theta1 - self.beta2

    @property
    def beta2(self) -> float:
        """The paper's β2."""
        return 4 * self.theta2

    @cached_property
    def phase(self) -> Phase:
        """The regime and the limiting densities as n grows."""
        return Phase.at(self.theta1, self.theta2)

    @property
    def ising(self) -> IsingForm:
        """The model as an Ising model on the line graph of the complete graph."""
        return IsingForm(self.network, self.theta1, self.theta2)

    @property
    def auxiliary(self) -> AuxiliaryForm:
        """The model as a mixture of β-models. It needs θ2 > 0."""
        return AuxiliaryForm(self.ising)


def as_two_star(model: ERGM) -> TwoStarModel | None:
    """The same law as a `TwoStarModel`, if it is one. The statistics may be in either order."""
    if isinstance(model, TwoStarModel):
        return model
    if (
        not all(type(statistic) in (Edges, KStar) for statistic in model.statistics)
        or tuple(sorted(model.terms.names)) != NAMES
        or model.network.kind != "undirected"
        or not model.space.is_whole
        or not np.isfinite(model.parameters).all()
    ):
        return None
    return TwoStarModel.from_coefficients(
        model.network, **dict(zip(model.terms.names, model.parameters))
    )


def complement_statistics(model: ERGM, statistics: np.ndarray) -> np.ndarray:
    """For rows of a two-star model's statistics, those of the complementary graphs."""
    edges, two_stars = map(model.terms.names.index, NAMES)
    n, dyads, result = model.n, model.network.dyad_count, np.empty_like(statistics)
    result[..., edges] = dyads - statistics[..., edges]
    result[..., two_stars] = statistics[..., two_stars] + (n - 2) * (
        dyads - 2 * statistics[..., edges]
    )
    return result


def theta2_error(network: Network, theta2: float) -> float:
    """The standard error of an estimate of θ2 near this value, at the network's density."""
    density = len(network.edges) / network.dyad_count
    spin_variance = 4 * density * (1 - density)
    return (1 / spin_variance - theta2) / math.sqrt(network.n) if spin_variance else math.inf
