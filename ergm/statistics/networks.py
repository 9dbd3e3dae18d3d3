"""The operator `N`, by which coefficients differ between networks."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.formulas.interpreter import Expression
from ergm.network.joining import variables_of
from ergm.network.network import Network
from ergm.network.variables import NetworkVariables
from ergm.statistics.base import Statistic, Term
from ergm.statistics.coefficients import Renamed
from ergm.statistics.operators import GivenOffset, Operator, Shorthand, operand_terms
from ergm.statistics.pooled import summed
from ergm.statistics.predictors import (
    Variables,
    as_predictor,
    extends,
    model_matrix,
    numbers_for,
    only_prefix,
    without_offsets,
)
from ergm.statistics.vocabulary import as_statistics

__all__ = ["N"]


@attrs.frozen
class N(Shorthand, sums_networks=True):
    """Terms on each of several networks, whose coefficients follow a linear model.

    In ``N(~edges, lm=~log(n))``, a network of n nodes has the coefficient a + b log(n).

    Parameters
    ----------
    statistics
        The terms.
    lm
        The predictors: ``n``, ``.NetworkID``, ``.NetworkName``, graph attributes, and node
        attributes that have one value in each network.
    subset
        The networks to which the terms apply, as in ``~n >= 4``.
    offset
        What to add to each network's coefficients, as in ``~-log(n)``. It may also stand in `lm`
        as ``offset(-log(n))``.
    label
        A text for the names, to tell apart terms on different subsets.
    """

    statistics: tuple[Statistic, ...] = attrs.field(converter=as_statistics)
    lm: Any = attrs.field(default=Expression("1"), converter=as_predictor)
    subset: Any = attrs.field(default=True, converter=as_predictor)
    offset: Any = attrs.field(default=0, converter=as_predictor)
    label: str | None = attrs.field(default=None)

    @label.validator
    def _check_label(self, _: object, value: Any) -> None:
        if not isinstance(value, str | None):
            raise InputError(f"The label of N must be a text, not {value!r:.60}.")

    def parts(self, network: Network) -> Sequence[Statistic]:
        lm, offsets = without_offsets(self.lm)
        parts: list[Statistic] = [
            ByNetwork(each, lm, self.subset, 1, self.label) for each in self.statistics if lm
        ]
        for offset in offsets + [self.offset] * (self.offset != 0):
            text = offset.text if isinstance(offset, Expression) else "offset"
            given = (ByNetwork(x, Expression("1"), self.subset, offset) for x in self.statistics)
            terms = operand_terms(given, network)
            for statistic, term in zip(terms.statistics, terms.parts):
                names = [f"offset(N({text}){x.removeprefix('N(1)')})" for x in term.names]
                renamed = Renamed(statistic, tuple(zip(term.names, names)))
                parts.append(GivenOffset(renamed, [1.0] * len(names)))
        return parts


@attrs.frozen
class ByNetwork(Operator, sums_networks=True):
    """One term of `N`, with each network's statistics multiplied by its `weights`."""

    lm: Expression
    subset: Any
    weights: Any = 1
    label: str | None = None

    def renamed(self, name: str, network: Network) -> str:
        return f"{only_prefix(self._prefixes(variables_of(network)), name)}~{name}"

    def bind(self, network: Network) -> Term:
        table = variables_of(network)
        columns = _predictors(table, self.lm, self.subset, self.weights).values()
        weights = np.column_stack([column[table.own.start : table.own.stop] for column in columns])
        term = summed(self.statistic, network, weights, shared=False)
        prefixes = self._prefixes(table) * len(term.names)
        return attrs.evolve(term, names=[f"{x}~{name}" for x, name in zip(prefixes, term.names)])

    def _prefixes(self, table: NetworkVariables) -> list[str]:
        label = "" if self.label is None else f"{self.label},"
        return [f"N({label}{x})" for x in _predictors(table, self.lm, self.subset, self.weights)]


@lru_cache(32)
def _predictors(
    table: NetworkVariables, lm: Expression, subset: Any, weights: Any
) -> dict[str, np.ndarray]:
    """What multiplies each statistic in each network of the table."""

    def columns_of(variables: Variables) -> dict[str, np.ndarray]:
        chosen = numbers_for(subset, "subset", variables) != 0
        if not chosen.any():
            raise InputError("The subset of N holds no network. Widen it, or drop the term.")
        # As in R, the other networks add no levels and may lack a variable.
        rows = {
            name: [x for x, kept in zip(each, chosen) if kept] for name, each in variables.items()
        }
        factors = numbers_for(weights, "offset", variables)[chosen]
        matrix = model_matrix(lm, rows)
        found = {name: np.zeros(len(chosen)) for name in matrix}
        for name, column in matrix.items():
            found[name][chosen] = factors * column
        return found

    if table.fitted and not extends(columns_of, table.columns, table.fitted):
        raise InputError(
            f"lm=~{lm.text} says nothing of these networks: they have a new level, or they change "
            "its centre or scale. Use fixed numbers, as in I(n - 4), and levels that were fitted."
        )
    return columns_of(table.columns)
