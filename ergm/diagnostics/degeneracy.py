"""Recognising a model whose graphs are unlike the observed one, and saying so plainly."""

import math

import numpy as np

from ergm.diagnostics.description import describe
from ergm.diagnostics.rivals import Rival
from ergm.errors import DegeneracyError
from ergm.models.base import ERGM
from ergm.network.compact import CompactGraph
from ergm.network.space import SampleSpace
from ergm.statistics.taper import taper_of

# With so few dyads, chains cross between sparse and dense graphs unaided.
FEW_DYADS = 100

_TAPER = "Or keep the terms and fit with taper=2, which holds graphs near the observed one."
_GWESP = "gwesp(0.5, fixed=TRUE)"
# For the start of a statistic's name, a term that measures the same but levels off.
_TAMER = {
    "triangle": _GWESP,
    "ttriple": _GWESP,
    "cycle3": _GWESP,
    "triadcensus": _GWESP,
    "ctriple": "gwesp(0.5, fixed=TRUE, type='ITP')",
    "cycle": "gwdsp(0.5, fixed=TRUE)",
    "twopath": "gwdsp(0.5, fixed=TRUE)",
    "threetrail": "gwdsp(0.5, fixed=TRUE)",
    "kstar": "gwdegree(0.5, fixed=TRUE)",
    "degree1.5": "gwdegree(0.5, fixed=TRUE)",
    "istar": "gwidegree(0.5, fixed=TRUE)",
    "ostar": "gwodegree(0.5, fixed=TRUE)",
    "b1star": "gwb1degree(0.5, fixed=TRUE)",
    "b2star": "gwb2degree(0.5, fixed=TRUE)",
}


def edge_ceiling(space: SampleSpace) -> float:
    """The number of edges at which a chain has clearly left the observed network's phase."""
    if space.free_count <= FEW_DYADS:
        return math.inf
    network, fixed = space.network, len(space.fixed_edges)
    seen = max(space.free_count - len(network.missing), 1)
    observed = (network.most_ties - fixed) * space.free_count / seen
    most = min(5 * observed + 100, 0.3 * observed + 0.7 * space.free_count)
    return fixed + most if 2 * observed < space.free_count else math.inf


def ran_away(
    model: ERGM, reached: CompactGraph, stable: tuple[ERGM, np.ndarray] | None
) -> DegeneracyError:
    """The error for a search whose chains kept leaving for graphs like the one `reached`.

    `stable` is the last model at which they stayed, with its mean statistics.
    """
    gap = model.terms.evaluate(reached) - model.terms.observed
    evidence = (
        f"At {_coefficients(model)}, simulated graphs run away from the observed "
        f"{len(model.network.edges):,} edges to {len(reached.edges()):,}, where "
        f"{describe(model, reached)}."
    )
    if stable is not None:
        weaker, means = stable
        k = _culprit(weaker, gap)
        evidence += (
            f" At {_coefficients(weaker)} they do not, but {weaker.terms.names[k]} averages "
            f"{means[k]:,.4g} against the observed {weaker.terms.observed[k]:,.4g}."
        )
    return DegeneracyError(
        "The model is degenerate: no coefficients make graphs like the observed one typical. "
        f"{evidence} {advice(model, gap)}",
        model,
        reached,
    )


def trapped(model: ERGM, rival: Rival) -> DegeneracyError:
    """The error for an estimate that a phase which the chains never reached overturns."""
    k, decades = _culprit(model, rival.gap), rival.log_weight / math.log(10)
    weight = f"at least 10^{decades:,.0f} times their weight" if decades > 1 else "weight too"
    return DegeneracyError(
        f"The model is degenerate. At {_coefficients(model)}, simulations look like the observed "
        f"network only because they start there and are trapped. Other graphs have {weight}. "
        f"In those, {describe(model, rival.graph)}, and {model.terms.names[k]} is "
        f"{model.terms.observed[k] + rival.gap[k]:,.0f} against the observed "
        f"{model.terms.observed[k]:,.0f}. {advice(model, rival.gap)}",
        model,
        rival.graph,
    )


def on_the_edge(model: ERGM, rival: Rival) -> str:
    """The note for an estimate that was moved a little to stay clear of a rival."""
    return (
        f"The estimate is at the edge of degeneracy: with a slightly stronger "
        f"{model.terms.names[_culprit(model, rival.gap)]}, other graphs take over. In those, "
        f"{describe(model, rival.graph)}. The standard errors hold only on this side of that edge. "
        f"{advice(model, rival.gap)}"
    )


def second_mode(model: ERGM, edge_counts: np.ndarray, weights: np.ndarray) -> str | None:
    """Describe a second mode of weighted draws, if it is far away and drives their variance."""
    network = model.network
    densities, weights = edge_counts.ravel() / network.dyad_count, weights.ravel() / weights.sum()
    observed = len(network.edges) / network.dyad_count
    # How far each draw lies along the way from the observed density to the further extreme.
    way = (densities - observed) / ((observed < 0.5) - observed)
    far, between = way > 0.5, (way > 0.3) & (way <= 0.5)
    share = weights[far].sum()
    squares = weights * (densities - weights @ densities) ** 2
    if squares[far].sum() <= 0.01 * squares.sum() or weights[between].sum() > 0.2 * share:
        return None
    if network.is_valued and share > 0.5:
        return None  # A model of values need not match the number of ties.
    density = weights[far] @ densities[far] / share
    percent = float(f"{100 * share:.2g}")
    kind = "near-complete" if density > 0.8 else "near-empty" if density < 0.2 else "other"
    return (
        f"The model is degenerate: {percent:g}% of its draws are {kind} graphs, of density "
        f"{density:.2f} against the observed {observed:.2g}. It matches the observed statistics "
        f"only on average. {advice(model)}"
    )


def advice(model: ERGM, gap: np.ndarray | None = None) -> str:
    """What theory says of the model, and what to try instead."""
    taper = "Fit with a smaller taper." if taper_of(model.terms.statistics) else _TAPER
    return f"{_theory(model)}{_replacement(model.terms.names[_culprit(model, gap)])} {taper}"


def _theory(model: ERGM) -> str:
    """Where mean-field theory puts the coefficients, if it finds several phases there."""
    if not model.has_mean_field or model.mean_field.regime != "low-temperature":
        return ""
    return f"Mean-field theory agrees. {model.mean_field.describe()} "


def _replacement(name: str) -> str:
    for start, tamer in _TAMER.items():
        if name.startswith(start):
            return f"Try {tamer} in place of {name}."
    if name.startswith(("transitiveweights", "cyclicalweights")) and "min.max.min" not in name:
        return f"Try {name.partition('.')[0]}('min', 'max', 'min') in place of {name}."
    if name.startswith(("transitiveweights", "cyclicalweights", "mutual.")) or "covar" in name:
        return f"Try terms such as nonzero, CMP or nodefactor that explain part of {name}."
    if name.startswith("B("):
        return _replacement(name.partition(")~")[2])
    if name.startswith("gw"):
        return f"Try a smaller decay in {name}, or add terms such as nodematch that explain groups."
    return f"Try a term that levels off, such as {_GWESP}, in place of {name}."


def _culprit(model: ERGM, gap: np.ndarray | None = None) -> int:
    """The dependent statistic that gains most across `gap`; those without a ceiling come first."""
    terms = model.terms
    pulls = model.weights * (np.abs(terms.observed) if gap is None else gap)
    wild = [name.startswith(tuple(_TAMER)) and pull > 0 for name, pull in zip(terms.names, pulls)]
    return int(np.lexsort(np.array([pulls, wild, ~terms.independent_columns]))[-1])


def _coefficients(model: ERGM) -> str:
    pairs = [(name, value) for name, value in zip(model.terms.names, model.parameters) if value]
    return ", ".join(f"{name} = {value:.3g}" for name, value in pairs[-6:])
