"""Goodness of fit for a series: how many ties form and end in each transition."""

import numpy as np

from ergm.diagnostics.structure import Feature, MeasuredGraph, Values
from ergm.network.network import Network


def change_features(network: Network) -> dict[str, Feature]:
    """The feature "changes", if the network holds observed waves."""
    if (past := network.past) is None or not past.is_observed:
        return {}
    waves, count = network.network_of, len(network.sizes)
    times = [network.labels[last][0] for last in (np.cumsum(network.sizes) - 1).tolist()]  # type: ignore[index]
    before = np.bincount(waves[past.edges[:, 0]], minlength=count)

    def measure(measured: MeasuredGraph) -> Values:
        own, is_old = waves[measured.edges[:, 0]], network.among(measured.edges, past.edges)
        formed, kept = (np.bincount(own[mask], minlength=count) for mask in (~is_old, is_old))
        columns = {"formed": formed, "dissolved": before - kept}
        return {f"{x} {t}": float(k) for x, each in columns.items() for t, k in zip(times, each)}

    return {"changes": Feature("Ties formed and dissolved, by wave", measure)}
