"""An ERGM over any statistics."""

from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np
lazy import pandas as pd

from ergm.errors import InputError, listing
from ergm.models.base import ERGM
from ergm.models.pooling import specification_for
from ergm.models.specification import Specification
from ergm.models.valued.existence import divergence
from ergm.network.network import Network
from ergm.network.space import SampleSpace
from ergm.statistics.base import Statistic
from ergm.statistics.response import Response
from ergm.statistics.terms import Terms


@attrs.frozen(eq=False, slots=False, init=False, repr=False)
class GeneralModel(ERGM):
    """An ERGM over any statistics.

    Parameters
    ----------
    network
        A number of nodes, or a graph that supplies labels, attributes and direction. It may be
        `Layers`, or a list or dict of networks.
    statistics
        A formula, or a list of statistics.
    coefficients
        A number for each value of the statistics, in order or by name. An infinite one
        keeps its statistic as small, or as large, as it can be.
    constraints
        A formula such as ``"bd(maxout=3)"``, or objects from `ergm.constraints`.
    response, reference
        For valued ties, as for `ergm.fit`. Coefficients that leave no law are refused.

    Examples
    --------
    >>> import ergm, networkx as nx
    >>> model = ergm.GeneralModel(4, "edges + triangle", [-2.0, 0.5])
    >>> model.hamiltonian(nx.complete_graph(4))
    -10.0
    """

    specification: Specification
    _values: np.ndarray

    def __init__(
        self,
        network: Any,
        statistics: Any,
        coefficients: Any,
        constraints: Any = None,
        *,
        response: str | None = None,
        reference: Any = None,
    ) -> None:
        ties = Response.of(response, reference)
        self._start(specification_for(network, statistics, constraints, ties), coefficients)

    @classmethod
    def of(cls, specification: Specification, values: np.ndarray) -> Self:
        """The member of a family that has these coefficients, unchecked."""
        model = cls.__new__(cls)
        model.__attrs_init__(specification, values)
        return model

    def with_coefficients(self, coefficients: Any) -> Self:
        """The same model with other coefficients."""
        model = type(self).__new__(type(self))
        model._start(self.specification, coefficients)
        return model

    def _start(self, specification: Specification, coefficients: Any) -> None:
        values = specification.read_coefficients(coefficients)
        self.__attrs_init__(specification.touching(values), values)
        _ = self.space  # Refuse impossible constraints now, not at the first draw.
        terms = self.terms
        opposed = {-np.inf, np.inf} <= set(self.parameters)
        if opposed and not terms.independent_columns[np.isinf(self.parameters)].all():
            names = (name for name, value in zip(terms.names, self.parameters) if np.isinf(value))
            raise InputError(
                f"The coefficients of {listing(names)} are infinite with opposite signs, so the "
                "model is undefined. Make those of one sign finite."
            )
        if cause := divergence(self):
            raise InputError(f"These coefficients leave no law: {cause}")

    def __repr__(self) -> str:
        pairs = zip(self.specification.names, self._values)
        values = ", ".join(f"{name}={value:.6g}" for name, value in pairs)
        network = self.network
        kind = network.kind + f", {len(network.layers)} layers" * bool(network.layers)
        return f"<{type(self).__name__} on {network.actor_count:,} nodes ({kind}): {values}>"

    @property
    def network(self) -> Network:
        return self.specification.network

    @property
    def statistics(self) -> tuple[Statistic, ...]:
        return self.specification.statistics

    @cached_property
    def parameters(self) -> np.ndarray:
        decays = list(self.specification.decays)
        return np.delete(self._values, decays) if decays else self._values

    @cached_property
    def terms(self) -> Terms:
        return self.specification.terms_at(self._values)

    @cached_property
    def space(self) -> SampleSpace:
        return self.specification.space

    @property
    def coefficients(self) -> pd.Series:
        return pd.Series(self._values, index=self.specification.names, copy=True)
