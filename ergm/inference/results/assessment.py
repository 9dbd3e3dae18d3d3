"""Goodness of fit for a `Fit`: draws the graphs that the diagnostics compare."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ergm.diagnostics.features import read_features
from ergm.diagnostics.gof import FeatureFit, GoodnessOfFit, measure
from ergm.diagnostics.networks import NetworkFit
from ergm.diagnostics.structure import Feature, MeasuredGraph
from ergm.errors import InputError, listing
from ergm.network.compact import EdgeList
from ergm.network.joining import keys_of
from ergm.network.network import Network
from ergm.runtime.resources import Resources
from ergm.statistics.by_network import NetworkStatistics
from ergm.statistics.taper import Taper
from ergm.statistics.terms import Terms
lazy from ergm.inference.summaries.surveys import Survey

if TYPE_CHECKING:
    from ergm.inference.results.fit import Fit

_BY_NETWORK = "\0"


def assess(
    fit: Fit, wanted: Any, draws: int, resources: Resources, options: dict[str, Any]
) -> GoodnessOfFit:
    """What `Fit.gof` returns. `options` are further ones for `ergm.sample`."""
    if (past := fit.network.past) and not past.is_observed:
        raise InputError(
            "gof needs observed waves to compare with: pass a NetSeries as network=. To check an "
            "equilibrium, follow fit.model with ergm.evolve."
        )
    if not fit.estimate.problem.observation.is_graph:
        return _of_summaries(fit, wanted, draws, resources, options)
    own = [each for each in fit.data_model.terms.statistics if not isinstance(each, Taper)]
    terms = Terms(own, fit.network, fit.data_model.terms.parts[: len(own)])
    features = read_features(wanted, terms, resources.rng)
    each = None if past else _in_each_network(features, fit.network)
    measured = features if each is None else {**features, _BY_NETWORK: each}
    matching = fit.estimate.problem.observation.draws(fit.data_model, draws, resources)
    # The data come first, so that a faulty function fails before the long part.
    observed = measure(measured, matching, resources)
    drawn = fit._simulate(draws, resources.options | options)
    simulated = measure(measured, drawn.compact_graphs, resources)
    results = {
        name: FeatureFit.of(feature.title, observed[name], simulated[name])
        for name, feature in features.items()
    }
    notes = [feature.note for feature in features.values() if feature.note]
    if (imputations := len(next(iter(observed.values())))) > 1:
        notes.append(
            f"The network has {len(fit.network.missing):,} unobserved dyads, so the observed "
            f"values and p-values are averaged over {imputations:,} imputations from the model."
        )
    if (count := len(fit.network.sizes)) > 1:
        parts = "waves" if past else "networks"
        notes.append(f"Pairs and triads are counted within each of the {count} {parts}.")
    for name, result in results.items():
        if undefined := int(np.isnan(result.simulated).any(axis=1).sum()):
            notes.append(f"On {undefined:,} draws {name} gave NaN; those values are left out.")
    if past:
        notes.append("Each wave is drawn given the observed wave before it.")
    if each is None or each.terms is None:
        return GoodnessOfFit(results, tuple(notes))
    rows = (np.array([row[0] for row in found[_BY_NETWORK]]) for found in (observed, simulated))
    by_network = NetworkFit(keys_of(fit.network), each.terms.names, *rows)
    return GoodnessOfFit(results, tuple(notes), by_network)


def _in_each_network(features: Mapping[str, Feature], network: Network) -> Feature | None:
    """The statistics among the features, as one table with a row for each network of a union."""
    given = [each.terms for each in features.values() if each.terms is not None]
    if len(network.sizes) < 2 or not given:
        return None
    statistics = [statistic for terms in given for statistic in terms.statistics]
    terms = Terms(statistics, network, [part for terms in given for part in terms.parts])
    rows = NetworkStatistics(terms)

    def measure(graph: MeasuredGraph) -> Any:
        return {0: rows.evaluate(EdgeList(network, graph.edges, graph.values))}

    return Feature("", measure, terms=terms)


def _of_summaries(
    fit: Fit, wanted: Any, draws: int, resources: Resources, options: dict[str, Any]
) -> GoodnessOfFit:
    """The targets beside the draws' statistics; a survey's degrees beside as many nodes'."""
    survey = fit.estimate.problem.observation
    known = ["degree", "model"] if isinstance(survey, Survey) else ["model"]
    names = known if wanted is None else re.findall(r"\w+", str(wanted))
    if not names or not {*names} <= {*known}:
        raise InputError(f"Without an observed network, gof can compare only {listing(known)}.")
    drawn, results = fit._simulate(draws, resources.options | options | {"keep": "degrees"}), {}
    if isinstance(survey, Survey) and "degree" in names:
        size = min(round(survey.effective_egos), fit.network.n)
        samples = (resources.rng.choice(each, size, replace=False) for each in drawn.degrees)
        shares: list[Any] = [dict(enumerate(np.bincount(each) / size)) for each in samples]
        results["degree"] = FeatureFit.of(
            "Share of egos by degree", [dict(enumerate(survey.degrees))], shares
        )
    if "model" in names:
        simulated = drawn.statistics[fit.targets.index].to_dict("records")
        results["model"] = FeatureFit.of("Model statistics", [fit.targets.to_dict()], simulated)
    return GoodnessOfFit(results)
