"""Goodness of fit: the observed network beside graphs drawn from the model."""

import math
import numbers
from collections.abc import Hashable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import cached_property
from itertools import chain
from typing import Any, Self

import attrs
import numpy as np
lazy import pandas as pd

from ergm.diagnostics.networks import NetworkFit
from ergm.diagnostics.structure import Feature, MeasuredGraph, Values
from ergm.errors import InputError, listing, suggestion
from ergm.network.compact import CompactGraph
from ergm.reporting.tables import Report, Table, decimals, number
from ergm.runtime import executors, memory, threads
from ergm.runtime.progress import Progress
from ergm.runtime.resources import Resources

#: The share of simulated values that falls outside the envelope, and the p-value that is marked.
ALPHA = 0.05

_TASKS = 32
_COLUMNS = "observed", "mean", "lower", "upper", "p_value"


def measure(
    features: Mapping[str, Feature], graphs: Sequence[CompactGraph], resources: Resources
) -> dict[str, list[Values]]:
    """The values of each feature on each graph."""
    with Progress(resources.progress.shown) as bar:
        if resources.executor is None:
            rows = _measure_here(features, graphs, resources.workers, bar)
        else:
            rows = _measure_away(features, graphs, resources.executor, bar)
    return {name: [row[name] for row in rows] for name in features}


def _values(features: Mapping[str, Feature], measured: MeasuredGraph) -> dict[str, Values]:
    # Statistics are usually listed last, and the others can use the graph that they build.
    return {name: feature.measure(measured) for name, feature in reversed([*features.items()])}


def _measure_here(
    features: Mapping[str, Feature], graphs: Sequence[CompactGraph], workers: int, bar: Progress
) -> list[dict[str, Values]]:
    threaded = {name: feature for name, feature in features.items() if feature.threaded}
    others = {name: feature for name, feature in features.items() if not feature.threaded}

    def apply(chosen: Mapping[str, Feature], graph: CompactGraph) -> dict[str, Values]:
        values = _values(chosen, MeasuredGraph(graph.network, graph.edges(), graph.values()))
        bar.advance()
        return values

    bar.stage("Measuring graphs", len(graphs) * (1 + bool(others)))
    rows = threads.run_each(lambda graph: apply(threaded, graph), graphs, workers)
    for row, graph in zip(rows, graphs if others else ()):
        row |= apply(others, graph)
    return rows


def _measure_away(
    features: Mapping[str, Feature],
    graphs: Sequence[CompactGraph],
    executor: Executor,
    bar: Progress,
) -> list[dict[str, Values]]:
    network, size = graphs[0].network, -(-len(graphs) // _TASKS)
    pickled = executors.PickledOnce((features, network), [network])

    def send(first: int) -> list[dict[str, Values]]:
        chunk = [(graph.edges(), graph.values()) for graph in graphs[first : first + size]]
        rows = executors.call(executor, _measure_task, pickled, chunk)
        bar.advance(len(chunk))
        return rows

    bar.stage("Measuring graphs", len(graphs))
    return list(chain(*threads.run_each(send, range(0, len(graphs), size), _TASKS)))


def _measure_task(
    pickled: executors.PickledOnce[Any], chunk: list[tuple[np.ndarray, Any]]
) -> list[dict[str, Values]]:
    features, network = pickled.open()
    return [_values(features, MeasuredGraph(network, *ties)) for ties in chunk]


@attrs.frozen(eq=False, slots=False, repr=False)
class FeatureFit:
    """One feature on the observed and the simulated graphs.

    Attributes
    ----------
    labels
        What each column holds: a degree, a distance, the name of a statistic and so on.
    observed
        One row, or with unobserved dyads a row for each imputation.
    simulated
        A row for each draw.
    """

    title: str
    labels: Sequence[Hashable]
    observed: np.ndarray
    simulated: np.ndarray

    @classmethod
    def of(cls, title: str, observed: Sequence[Values], simulated: Sequence[Values]) -> Self:
        """Line up values by label: numbers in order, then the others as they came."""
        rows = [*observed, *simulated]
        labels = sorted(
            dict.fromkeys(label for row in rows for label in row),
            key=lambda label: float(label) if isinstance(label, numbers.Real) else math.inf,
        )
        memory.require(8.0 * len(rows) * len(labels), f"The values of {title}", "Take fewer draws.")
        values = np.array([[row.get(label, 0.0) for label in labels] for row in rows], float)
        return cls(title, labels, values[: len(observed)], values[len(observed) :])

    @cached_property
    def summary(self) -> np.ndarray:
        """For each label: the observed value, the mean, the envelope and the p-value."""
        rows = list(map(_summarize, self.observed.T, self.simulated.T))
        return np.array(rows).reshape(-1, len(_COLUMNS))

    def table(self, name: str) -> Table:
        """The summary for print, without the numbered rows that are zero in every graph."""
        values = np.concatenate([self.observed, self.simulated])
        rows = [
            [str(label), *self._cells(row, counts=_whole(column))]
            for label, row, column in zip(self.labels, self.summary, values.T)
            if column.any() or not isinstance(label, numbers.Real) or not values.any()
        ]
        header = "", "Observed", "Mean", f"{ALPHA / 2:.1%}", f"{1 - ALPHA / 2:.1%}", "p", ""
        return Table(rows, header, title=name if name == self.title else f"{name}: {self.title}")

    def _cells(self, row: np.ndarray, counts: bool) -> list[str]:
        of_means = 2 if abs(row[1]) < 1e6 else 0
        places = of_means * (len(self.observed) > 1), of_means, 0, 0
        cells = [decimals(x, k) if counts else number(x, 5) for x, k in zip(row, places)]
        return [*cells, decimals(row[-1], 3), "*" * int(row[-1] < ALPHA)]


@attrs.frozen(eq=False, slots=False, repr=False)
class GoodnessOfFit(Report):
    """The observed network beside graphs drawn from the model. `Fit.gof` returns one.

    ``gof[name]`` is a DataFrame for one feature, and iterating gives the names. Its columns are
    `observed`, the simulated `mean`, the `lower` and `upper` ends of a 95% envelope, and a
    two-sided Monte Carlo `p_value`.

    Attributes
    ----------
    features
        The values behind each table, as arrays.
    notes
        What a reader of the tables should know.
    """

    features: Mapping[str, FeatureFit]
    notes: tuple[str, ...] = ()
    by_network: NetworkFit | None = None

    @property
    def networks(self) -> pd.DataFrame:
        """For a fit to many networks, a row for each, with the worst first.

        It names the `statistic` that is furthest off, with its `observed` value, `mean` and
        `residual`. The `p_value` is the share of draws in which some statistic is as far off.
        """
        return self._by_network.table.copy()

    @property
    def residuals(self) -> pd.DataFrame:
        """For each network and statistic, the observed less the mean, in standard deviations."""
        return self._by_network.residuals.copy()

    @property
    def _by_network(self) -> NetworkFit:
        if self.by_network is None:
            raise InputError(
                "This needs a fit to several networks, and a gof of 'model' or of a formula."
            )
        return self.by_network

    def __iter__(self) -> Iterator[str]:
        return iter(self.features)

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, name: str) -> pd.DataFrame:
        feature = self._feature(name)
        return _by_label(feature, feature.summary, _COLUMNS)

    def simulated(self, name: str) -> pd.DataFrame:
        """The values of one feature, with a row for each draw."""
        feature = self._feature(name)
        return _by_label(feature, feature.simulated.T).T

    def _feature(self, name: str) -> FeatureFit:
        if name not in self.features:
            raise _NoSuchFeature(
                f"There is no feature {name!r}; there are {listing(self, 10)}."
                f"{suggestion(name, self)}"
            )
        return self.features[name]

    def _blocks(self) -> list[Table | str]:
        draws = len(next(iter(self.features.values())).simulated)
        tables = [feature.table(name) for name, feature in self.features.items()]
        legend = (
            f"* p < {ALPHA}: few draws lie as far out as the observed value. Even under the true "
            f"model, up to one row in {1 / ALPHA:.0f} is marked. Counts that are zero in every "
            "graph are not shown."
        )
        if 2 / (1 + draws) >= ALPHA:
            legend = f"With so few draws no p-value can fall below {ALPHA}. Pass draws=100 or more."
        heading = f"Goodness of fit: the observed network and {draws:,} simulated from the model"
        worst = self.by_network.blocks(ALPHA) if self.by_network else []
        return [heading, *tables, *worst, legend, *self.notes]


class _NoSuchFeature(InputError, LookupError):
    pass


def _by_label(feature: FeatureFit, rows: np.ndarray, columns: Any = None) -> pd.DataFrame:
    return pd.DataFrame(rows, pd.Index(feature.labels, tupleize_cols=False), columns, copy=True)


def _whole(values: np.ndarray) -> bool:
    """Whether the values are integers, and small enough to be exact."""
    return bool(((values == np.round(values)) & (np.abs(values) < 2**53)).all())


def _summarize(observed: np.ndarray, simulated: np.ndarray) -> list[float]:
    """The `_COLUMNS` of one label, from the graphs on which it is defined."""
    observed, simulated = observed[~np.isnan(observed)], np.sort(simulated[~np.isnan(simulated)])
    with np.errstate(invalid="ignore"):
        means = [each.sum() / np.float64(len(each)) for each in (observed, simulated)]
    if not len(simulated):
        return [*means, math.nan, math.nan, math.nan]
    # With these ranks, a value lies outside the envelope just when its p-value is under ALPHA.
    outside = max(math.ceil(ALPHA / 2 * (len(simulated) + 1)) - 2, 0)
    p_value = _p_value(observed, simulated) if len(observed) else math.nan
    return [*means, simulated[outside], simulated[-1 - outside], p_value]


def _p_value(observed: np.ndarray, ordered: np.ndarray) -> float:
    """Twice the smaller tail, with the observed value counted as a draw so that it is never 0.

    Each tail is averaged over the imputations in `observed`.
    """
    # Sums that are equal in exact arithmetic must tie, whatever the order of their terms.
    slack = 0.0 if _whole(ordered) else 1e-11 * np.abs(ordered[np.isfinite(ordered)]).max(initial=0)
    at_most = np.searchsorted(ordered, observed + slack, "right").mean()
    at_least = len(ordered) - np.searchsorted(ordered, observed - slack, "left").mean()
    return min(1.0, 2 * (1 + min(at_most, at_least)) / (1 + len(ordered)))
