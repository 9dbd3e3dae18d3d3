"""Goodness of fit for a `Fit`: draws the graphs that the diagnostics compare."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from ergm.diagnostics.features import read_features
from ergm.diagnostics.gof import FeatureFit, GoodnessOfFit, measure
from ergm.errors import InputError, listing
from ergm.runtime.resources import Resources
from ergm.statistics.taper import Taper
from ergm.statistics.terms import Terms
lazy from ergm.inference.summaries.surveys import Survey

if TYPE_CHECKING:
    from ergm.inference.results.fit import Fit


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
    groups = fit.specification.groups
    own = [each for each in fit.data_model.terms.statistics if not isinstance(each, Taper)]
    terms = Terms(own, fit.network, fit.data_model.terms.parts[: len(own)])
    features = read_features(wanted, terms, groups, resources.rng)
    matching = fit.estimate.problem.observation.draws(fit.data_model, draws, resources)
    # The data come first, so that a faulty function fails before the long part.
    observed = measure(features, matching, resources)
    drawn = fit._simulate(draws, resources.options | options)
    simulated = measure(features, drawn.compact_graphs, resources)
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
    if groups.any():
        parts = "waves" if past else "networks"
        notes.append(f"Pairs and triads are counted within each of the {groups[-1] + 1} {parts}.")
    for name, result in results.items():
        if undefined := int(np.isnan(result.simulated).any(axis=1).sum()):
            notes.append(f"On {undefined:,} draws {name} gave NaN; those values are left out.")
    if past:
        notes.append("Each wave is drawn given the observed wave before it.")
    return GoodnessOfFit(results, tuple(notes))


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
