"""Tests and intervals from the normal approximation to an estimate."""

import math
import numbers
import warnings
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np
lazy import pandas as pd

from ergm.errors import ErgmWarning, InputError

if TYPE_CHECKING:
    from ergm.inference.results.fit import Fit


def wald_table(
    estimates: pd.Series, errors: np.ndarray, naive: bool, title: str = "estimate"
) -> pd.DataFrame:
    """Estimates with their errors, z and two-sided p-values. Naive errors support no test."""
    values = estimates.to_numpy()
    columns = {title: values, "naive_standard_error" if naive else "standard_error": errors}
    if not naive:
        with np.errstate(divide="ignore", invalid="ignore"):
            columns["z"] = values / errors
        columns["p_value"] = np.array([math.erfc(abs(z) / math.sqrt(2)) for z in columns["z"]])
    return pd.DataFrame(np.column_stack(list(columns.values())), estimates.index, list(columns))


def tail_of(level: float) -> float:
    """The share that an interval of this level leaves out on each side."""
    if not (isinstance(level, numbers.Real) and 0 < level < 1):
        raise InputError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
    return (1 - level) / 2


def intervals(fit: Fit, level: float) -> pd.DataFrame:
    """What `Fit.conf_int` returns."""
    tail = tail_of(level)
    if fit.estimate.naive:
        warnings.warn(
            "These intervals rest on naive standard errors, and are usually too narrow. Fit with "
            "sandwich=True, or with method='mle'.",
            ErgmWarning,
            stacklevel=3,
        )
    reach = -NormalDist().inv_cdf(tail) * fit.standard_errors.to_numpy()
    problem, least = fit.estimate.problem, np.full(len(reach), -np.inf)
    least[problem.free] = problem.least
    table = np.maximum(fit.coefficients - reach, least).to_frame("lower")
    table["upper"] = fit.coefficients.to_numpy() + reach
    return table


def as_odds_ratios(fit: Fit, table: pd.DataFrame) -> pd.DataFrame:
    """The coefficients and their intervals in `table`, exponentiated. Decays are left out."""
    require_binary(fit, "Odds ratios")
    table.insert(0, "odds_ratio", fit.coefficients.to_numpy())
    with np.errstate(over="ignore"):
        return np.exp(without_decays(fit, table))


def require_binary(fit: Fit, what: str) -> None:
    """Refuse a result that has meaning only for binary ties."""
    if fit.network.is_valued:
        raise InputError(
            f"{what} are for binary ties. To see how a term moves the values, compare "
            "expected_values(network=...) for networks that differ in it."
        )


def without_decays(fit: Fit, table: pd.DataFrame) -> pd.DataFrame:
    """The rows of the coefficients that multiply a statistic."""
    decays = list(fit.specification.decays)
    return table.iloc[np.delete(np.arange(len(table)), decays)] if decays else table
