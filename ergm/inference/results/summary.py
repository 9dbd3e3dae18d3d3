"""A fit as a reader wants to see it."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import attrs
import numpy as np
lazy import pandas as pd

from ergm.inference.results.table_style import NOT_ESTIMABLE, TableStyle
from ergm.inference.results.wald import wald_table
from ergm.network.joining import SeparateNetworks
from ergm.reading.ties import counted
from ergm.reporting.tables import (
    STARS_LEGEND,
    Report,
    Row,
    Table,
    decimals,
    number,
    probability,
    stars,
    with_error,
)

if TYPE_CHECKING:
    from ergm.inference.results.fit import Fit

_DEFERRED = (
    "The log-likelihood, AIC and BIC are left for later: compute_log_likelihood() adds them."
)
# The heading of each column of `Summary.table`, and its format unless the style gives that.
_COLUMNS: dict[str, tuple[str, Callable[[float], str] | None]] = {
    "estimate": ("Estimate", None),
    "standard_error": ("SE", None),
    "naive_standard_error": ("Naive SE", None),
    "monte_carlo_error": ("MC error", lambda error: number(error, 2)),
    "mean": ("Mean", None),
    "sd": ("SD", None),
    "median": ("Median", None),
    "z": ("z", decimals),
    "p_value": ("p", probability),
}


@attrs.frozen(eq=False, slots=False, repr=False)
class Summary(Report):
    """The coefficients of a fit, and how far to trust them. `Fit.summary` returns one."""

    fit: Fit
    style: TableStyle = attrs.Factory(TableStyle)

    def __attrs_post_init__(self) -> None:
        self.style.require_known(self.fit.specification.names)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each coefficient.

        The columns are `estimate`, `standard_error`, `z` and `p_value`, and in a Monte Carlo fit
        `monte_carlo_error`. A naive fit has only `estimate` and `naive_standard_error`. With a
        `level` there are `lower` and `upper`.
        """
        return self.style.rounded(self._table).set_axis(self.style.labelled(self._table.index))

    @cached_property
    def _table(self) -> pd.DataFrame:
        fit, estimate = self.fit, self.fit.estimate
        table = wald_table(fit.coefficients, fit.standard_errors.to_numpy(), estimate.naive)
        if estimate.monte_carlo_errors is not None:
            errors = np.where(estimate.problem.free, fit.monte_carlo_errors, np.nan)
            table.insert(2, "monte_carlo_error", errors)
        if self.style.level is not None:
            for name, ends in fit.conf_int(self.style.level).items():
                table.insert(len(table.columns) - 2 * (not estimate.naive), name, ends.to_numpy())
        return table

    def _blocks(self) -> list[Table | str]:
        table, estimate = self.table, self.fit.estimate
        known = _COLUMNS | {name: (x, None) for name, x in zip(("lower", "upper"), self.style.ends)}
        header = ["", *(known[name][0] for name in table)]
        columns = [list(map(known[name][1] or self.style.number, table[name])) for name in table]
        columns[0] = [cell or NOT_ESTIMABLE for cell in columns[0]]
        columns.insert(0, list(table.index))
        marks = list(map(stars, table.get("p_value", [])))
        if any(marks):
            header, columns = [*header, ""], [*columns, marks]
        measures = [*self._likelihood(), *self._chains()]
        return [
            Table(self._subject()),
            Table(list(zip(*columns)), header),
            *[STARS_LEGEND] * any(marks),
            *([Table(measures)] if measures else []),
            *(f"Note: {note}" for note in self.fit.notes),
            *[_DEFERRED] * bool(estimate.log_likelihood and not estimate.known_likelihood),
        ]

    def _subject(self) -> list[Row]:
        fit, network = self.fit, self.fit.network
        count, layers = len(network.sizes) or 1, len(network.layers) or 1
        kind = network.kind if count == 1 else f"{count:,} {network.kind} networks"
        nodes = f"{network.actor_count:,} nodes"
        if network.modes is not None:
            nodes = "{:,} + {:,} nodes".format(*np.bincount(network.modes) // layers)
        dyads = f"{fit.observations:,} observed and free"
        if len(network.missing):
            dyads += f", {len(network.missing):,} unobserved"
        rows: list[Row] = [
            ("Method", fit.method),
            ("Network", f"{kind}, {nodes}, {len(network.edges):,} edges"),
            ("Dyads", dyads),
        ]
        if network.past and network.past.is_observed:
            kind = f"{network.kind}, {counted(count, 'transition')}"
            rows[1] = (
                "Series",
                f"{kind}; summed over them, {nodes} and {len(network.edges):,} edges",
            )
        if summaries := fit.estimate.problem.observation.rows():
            rows[1:] = [("Network", f"{kind}, {nodes}"), *summaries]
        if network.layers:
            marks = {False: " (undirected)" * network.is_mixed, True: ""}
            rows.insert(
                2, ("Layers", ", ".join(x.name + marks[x.directed] for x in network.layers))
            )
        if network.is_valued:
            rows.append(("Values", f"{network.response}, with the {network.reference} reference"))
        given = fit.specification.constraints
        if constraints := [each for each in given if not isinstance(each, SeparateNetworks)]:
            rows.append(("Constraints", ", ".join(each.description for each in constraints)))
        return rows

    def _likelihood(self) -> list[Row]:
        fit = self.fit
        if fit.estimate.known_likelihood is None:
            return []
        error = fit.log_likelihood_se
        freedom = f"({fit.degrees_of_freedom} df)"
        return [
            ("Log-likelihood", f"{with_error(fit.log_likelihood, error)} {freedom}"),
            ("AIC", with_error(fit.aic, 2 * error)),
            ("BIC", with_error(fit.bic, 2 * error)),
        ]

    def _chains(self) -> list[Row]:
        fit = self.fit
        if fit.estimate.trace is None:
            return []
        return [
            ("Least ESS", decimals(fit.ess.min(), 0)),
            ("Largest R-hat", decimals(fit.r_hat.max(), 3)),
        ]
