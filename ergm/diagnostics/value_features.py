"""What goodness of fit compares where ties have values: those, and their sums at each node."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import attrs
import numpy as np

from ergm.diagnostics.structure import Feature, MeasuredGraph, Values
from ergm.network.network import Network

_MOST_BINS = 20


def value_features(network: Network) -> dict[str, Feature]:
    """The distributions of values and of strengths. Their bins follow the observed network."""
    everyone, observed = np.arange(network.n), MeasuredGraph(network, network.edges, network.values)
    sides: dict[str, tuple[str, Any, Any]] = {"strength": ("Nodes by strength", [0, 1], everyone)}
    if network.directed:
        sides = {
            "istrength": ("Nodes by in-strength", [1], everyone),
            "ostrength": ("Nodes by out-strength", [0], everyone),
        }
    elif network.modes is not None:
        sides = {
            f"b{mode + 1}strength": (
                f"Nodes of the {ordinal} mode by strength",
                [mode],
                everyone[network.modes == mode],
            )
            for mode, ordinal in enumerate(("first", "second"))
        }
    features = {"values": _binned("Dyads by value", _values, observed, network.has_zeros)}
    for name, (title, ends, nodes) in sides.items():
        features[name] = _binned(title, partial(_strengths, ends, nodes), observed, False)
    return features


def _values(measured: MeasuredGraph) -> np.ndarray:
    assert measured.values is not None
    gaps = measured.network.dyads_within - len(measured.values)
    # Only where 0 has a row of its own can a sparse network leave its zeros unlisted.
    return np.append(measured.values, np.zeros(gaps * (not measured.network.has_zeros)))


def _strengths(ends: list[int], nodes: np.ndarray, measured: MeasuredGraph) -> np.ndarray:
    n, edges = measured.network.n, measured.edges
    return np.sum([np.bincount(edges[:, end], measured.values, n) for end in ends], axis=0)[nodes]


def _binned(
    title: str,
    numbers: Callable[[MeasuredGraph], np.ndarray],
    observed: MeasuredGraph,
    with_gaps: bool,
) -> Feature:
    assert observed.network.reference is not None
    bins = _Bins.of(numbers(observed), observed.network.reference.discrete)

    def measure(measured: MeasuredGraph) -> Values:
        counts = bins.count(found := numbers(measured))
        return (
            counts | {"no tie": measured.network.dyads_within - len(found)} if with_gaps else counts
        )

    return Feature(title + bins.remark, measure)


@attrs.frozen
class _Bins:
    """Bins of one `width`, named by where they start; or for skewed counts, so many `doublings`."""

    width: float
    doublings: int = 0
    remark: str = ""

    @classmethod
    def of(cls, numbers: np.ndarray, discrete: bool) -> _Bins:
        extent = float(np.ptp(numbers)) if len(numbers) else 0.0
        bins = min(_MOST_BINS, 3 + math.sqrt(len(numbers)))
        if discrete and extent <= 1.5 * bins:
            return cls(1)
        if discrete and numbers.min() >= 0 and extent > 30 * np.median(numbers[numbers > 0]):
            return cls(1, doublings=int(numbers.max()).bit_length() + 1)
        scale = 10.0 ** math.floor(math.log10(least := (extent or 1) / bins))
        width = next(step * scale for step in (1, 2, 5, 10) if step * scale >= least)
        return cls(width, remark=f", in steps of {width:g}")

    def count(self, numbers: np.ndarray) -> dict[Any, float]:
        if self.doublings:
            places = np.frexp(numbers.clip(0))[1].clip(max=self.doublings)
            names = [
                "0",
                "1",
                *(f"{2**k}–{2 ** (k + 1) - 1}" for k in range(1, self.doublings - 1)),
            ]
            counts = np.bincount(places, minlength=self.doublings + 1)
            return dict(zip([*names, f"{2 ** (self.doublings - 1)} or more"], counts.tolist()))
        places, counts = np.unique(np.floor(numbers / self.width + 1e-9), return_counts=True)
        starts = (float(f"{place * self.width:.15g}") for place in places)
        return dict(zip((int(x) if self.width >= 1 else x for x in starts), counts.tolist()))
