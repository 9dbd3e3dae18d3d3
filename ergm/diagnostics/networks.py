"""Goodness of fit for each of many networks."""

from collections.abc import Hashable, Sequence
from functools import cached_property

import attrs
import numpy as np
lazy import pandas as pd

from ergm.reporting.tables import Table, decimals, number

_MOST_SHOWN = 10


@attrs.frozen(eq=False, slots=False, repr=False)
class NetworkFit:
    """Statistics of each network, as arrays of (graphs, networks, statistics).

    `observed` has one graph, or with unobserved dyads one for each imputation.
    """

    keys: Sequence[Hashable]
    names: Sequence[str]
    observed: np.ndarray
    simulated: np.ndarray

    @cached_property
    def residuals(self) -> pd.DataFrame:
        """The observed less the mean, in standard deviations: Pearson residuals."""
        gaps = self._cleaned(self.observed.mean(axis=0) - self.simulated.mean(axis=0))
        variances = self.simulated.var(axis=0, ddof=1)
        # What is unobserved varies as much in the imputations, and cannot be off.
        variances = np.maximum(variances - self.observed.var(axis=0), variances / 10)
        with np.errstate(divide="ignore", invalid="ignore"):
            residuals = np.where(gaps == 0, 0.0, gaps / self._cleaned(np.sqrt(variances)))
        return pd.DataFrame(residuals, self._index, list(self.names))

    @cached_property
    def table(self) -> pd.DataFrame:
        """For each network, the statistic that is furthest off; the worst network comes first."""
        sizes = self.residuals.abs().to_numpy()
        cells = np.arange(len(sizes)), sizes.round(9).argmax(axis=1)
        columns = {
            "statistic": np.array(self.names)[cells[1]],
            "observed": self.observed.mean(axis=0)[cells],
            "mean": self.simulated.mean(axis=0)[cells],
            "residual": self.residuals.to_numpy()[cells],
            "p_value": self._p_values(),
        }
        return pd.DataFrame(columns, self._index).iloc[
            np.lexsort([-sizes[cells], columns["p_value"]])
        ]

    def blocks(self, alpha: float) -> list[Table | str]:
        """For print: the worst networks, and how many are marked."""
        rows = [
            [
                str(key),
                name,
                decimals(value, 0) if value.is_integer() else number(value, 5),
                number(mean, 4),
                decimals(z),
                decimals(p, 3),
                "*" * (p < alpha),
            ]
            for key, name, value, mean, z, p in self.table.head(_MOST_SHOWN).itertuples()
        ]
        header = "Network", "Furthest off", "Observed", "Mean", "Residual", "p", ""
        marked, count = int((self.table.p_value < alpha).sum()), len(self.keys)
        return [
            Table(rows, header, title="The networks that fit worst"),
            f"Of {count:,} networks, {marked:,} {'is' if marked == 1 else 'are'} marked. Under the "
            f"true model, up to {alpha * count:,.1f} would be on average.",
        ]

    @property
    def _index(self) -> pd.Index:
        return pd.Index(list(self.keys), name="network", tupleize_cols=False)

    def _cleaned(self, values: np.ndarray) -> np.ndarray:
        """With zero for what is only rounding."""
        return values * (np.abs(values) > 1e-10 * np.abs(self.simulated).max(axis=0))

    def _p_values(self) -> np.ndarray:
        """How often a draw's furthest statistic is as far off. The data count as one more draw."""
        pool = np.concatenate([self.simulated, self.observed[:1]])
        spreads = self._cleaned(pool.std(axis=0))
        own, drawn = (
            (np.abs(each - pool.mean(axis=0)) / np.where(spreads > 0, spreads, np.inf)).max(axis=2)
            for each in (self.observed, self.simulated)
        )
        counts = np.mean([(drawn >= each - 1e-9).sum(axis=0) for each in own], axis=0)
        return (1 + counts) / len(pool)
