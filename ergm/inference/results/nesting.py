"""Whether two fits have comparable likelihoods, and whether one model lies inside the other."""

from functools import partial
from typing import Any, Self

import attrs
import numpy as np

from ergm.inference.results.fit import Fit
from ergm.models.bound import BoundModel
from ergm.models.specification import Specification
from ergm.network.compact import EdgeList
from ergm.network.network import Network
from ergm.network.space import SampleSpace
from ergm.runtime.checkpoint import digest_of
from ergm.statistics import Curved, Offset, Statistic
from ergm.statistics.curved import is_curved
from ergm.statistics.terms import Terms

_VALUES_PER_PROBE = 500_000
_LEAST_DYADS_PER_PROBE = 5_000
#: A graph, some dyads, and the values at which to try them.
type _Probe = tuple[EdgeList, np.ndarray, np.ndarray | None]

_NOT_NESTED = "the models are not nested"


def _carried(dyads: np.ndarray, source: Network, target: Network) -> np.ndarray:
    """The dyads in the numbering of a network that has the same labels in any order."""
    return target.oriented(target.numbers_of(source)[dyads])


def same_data(one: Network, other: Network) -> bool:
    """Whether two networks have the same nodes and ties, even in the same order."""
    arrays = "directed", "modes", "edges", "missing", "values"
    return (one.labels, one.reference) == (other.labels, other.reference) and all(
        np.array_equal(getattr(one, name), getattr(other, name)) for name in arrays
    )


def incomparable(first: Fit, second: Fit) -> str | None:
    """Why the likelihoods of two fits cannot be compared, or None if they can."""
    for estimate in first.estimate, second.estimate:
        if not estimate.problem.observation.is_graph:
            return "a fit to targets, durations or a survey has no network to explain"
        if estimate.log_likelihood is None:
            kind = "pseudo-likelihood" if estimate.trace is None else "Bayesian"
            return f"a {kind} fit has no likelihood"
    one, other = first.network, second.network
    specifications = first.specification, second.specification
    if not _same_past(one, other):
        return "the earlier waves differ"
    if same_data(one, other) and all(each.space.is_whole for each in specifications):
        return None
    same_nodes = one.kind == other.kind and set(one.labels) == set(other.labels)
    if not same_nodes or any(
        len(mine) != len(theirs) or not other.among(_carried(mine, one, other), theirs).all()
        for mine, theirs in [(one.edges, other.edges), (one.missing, other.missing)]
    ):
        return "the networks differ"
    if not np.array_equal(
        one.values_of(one.edges), other.values_of(_carried(one.edges, one, other))
    ):
        return "the values differ" if one.is_valued == other.is_valued else "only one has values"
    if one.reference and other.reference and one.reference.discrete != other.reference.discrete:
        return "one likelihood is a probability and the other a density"
    if not _same_space(first.specification.space, second.specification.space):
        return "the constraints differ"
    return None


def _same_past(one: Network, other: Network) -> bool:
    if one.past is None or other.past is None:
        return one.past is other.past
    mine, theirs = (each.labelled(each.past.edges) for each in (one, other))  # type: ignore[union-attr]
    pair = tuple if one.directed else frozenset
    return set(map(pair, mine)) == set(map(pair, theirs))


def _same_space(one: SampleSpace, other: SampleSpace) -> bool:
    carry = partial(_carried, source=one.network, target=other.network)
    numbers = other.network.numbers_of(one.network)
    if one.free_count != other.free_count or one.has_one_size != other.has_one_size:
        return False
    in_order = np.array_equal(numbers, np.arange(len(numbers)))
    if digest_of(one.rules) != digest_of(other.rules) or (one.group_bounds and not in_order):
        return False
    for mine, theirs in (one.lower, other.lower), (one.upper, other.upper):
        if mine is None or theirs is None:
            if mine is not theirs:
                return False
        elif (mine != theirs[:, numbers]).any():
            return False
    # The spaces have equally many free dyads, so it is enough that one's are among the other's.
    if one.only is not None or other.only is not None:
        return bool(other.is_free(carry(one.free_dyads())).all())
    mine, theirs = np.unique([one.classes, other.classes[numbers]], axis=1)
    same_blocks = np.array_equal(one.open[np.ix_(mine, mine)], other.open[np.ix_(theirs, theirs)])
    return same_blocks and not other.is_free(carry(one.network.from_keys(one.fixed))).any()


def not_nested(small: Fit, large: Fit) -> str | None:
    """Why no chi-squared test of `small` against `large` is valid, or None if one is.

    Names do not decide it. The smaller model's change statistics must be combinations of the
    larger's, so ``nodematch('x')`` is nested in ``nodematch('x', diff=TRUE)``, and two
    covariates of one name are told apart.
    """
    if small.degrees_of_freedom >= large.degrees_of_freedom:
        return "the models have equally many coefficients"
    if small.network.reference != large.network.reference:
        return "the references differ"
    shapes, estimated = _shapes(small)
    values, unmatched = large.estimate.problem.values.copy(), False
    for place, statistic in large.specification.decays.items():
        family = statistic.family
        if family in shapes:
            values[place] = shapes[family]
            estimated.discard(family)
        else:
            unmatched = True
    terms = large.specification.terms_at(values)
    if estimated or not (_only_adds_terms(small, large, terms) or _inside(small, large, terms)):
        return _NOT_NESTED
    if unmatched:
        return (
            "an estimated decay has no meaning in the smaller model, so the statistic is not "
            "chi-squared; fix the decay, or compare the AIC"
        )
    return None


def _shapes(fit: Fit) -> tuple[dict[str, float], set[str]]:
    """The decay of each curved family that is in the model, and the families that estimate it."""
    shapes, estimated = {}, set()
    problem = fit.estimate.problem
    for given, place in zip(fit.specification.statistics, fit.specification.places):
        statistic: Statistic = given.statistic if isinstance(given, Offset) else given
        if is_curved(statistic):
            shapes[statistic.family] = problem.values[place][-1]
            estimated.add(statistic.family)
        elif isinstance(statistic, Curved) and problem.values[place].any():
            shapes.setdefault(statistic.family, statistic.shape)
    return shapes, estimated


def _offsets(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """Which statistics are offsets, and the coefficients of those, with zero for the others."""
    offsets = np.delete(fit.estimate.problem.offsets, list(fit.specification.decays))
    return offsets, np.where(offsets, fit.data_model.parameters, 0.0)


def _only_adds_terms(small: Fit, large: Fit, large_terms: Terms) -> bool:
    """Whether the larger model is the smaller with more terms, which needs no probing."""
    if not same_data(small.network, large.network):
        return False
    fixed, estimated = _by_role(small, small.data_model.terms)
    large_fixed, large_estimated = _by_role(large, large_terms)
    offsets = (values[chosen] for chosen, values in map(_offsets, (small, large)))
    return fixed == large_fixed and np.array_equal(*offsets) and {*estimated} <= {*large_estimated}


def _by_role(fit: Fit, terms: Terms) -> tuple[list[Any], list[Any]]:
    """What tells terms apart, their code and numbers: for the offsets, and for the others."""
    roles: tuple[list[Any], list[Any]] = [], []
    for statistic, part in zip(fit.specification.statistics, terms.parts):
        roles[not isinstance(statistic, Offset)].append(part.identity)
    return roles


@attrs.frozen(eq=False)
class _Predictors:
    """A model's change statistics on some dyads, by what the fit may do with them.

    Attributes
    ----------
    estimated
        The columns whose coefficients are estimated.
    shift
        What the offsets add to the log-odds. It is infinite where they force a dyad.
    """

    names: np.ndarray
    estimated: np.ndarray
    shift: np.ndarray

    @classmethod
    def of(cls, fit: Fit, terms: Terms, probes: list[_Probe]) -> Self:
        rows = np.concatenate([terms.change_statistics(*probe) for probe in probes])
        offsets, values = _offsets(fit)
        shift = BoundModel(terms, fit.data_model.space, values).log_odds(rows)
        return cls(np.array(terms.names)[~offsets], rows[:, ~offsets], shift)


def _inside(small: Fit, large: Fit, large_terms: Terms) -> bool:
    """Whether the larger model can give every probed dyad any log-odds that the smaller can."""
    carry = partial(_carried, source=small.network, target=large.network)
    probes = _probes(small.specification, large_terms, small.data_model.terms)
    inner = _Predictors.of(small, small.data_model.terms, probes)
    carried = [
        (EdgeList(large.network, carry(graph.rows), graph.values()), carry(dyads), values)
        for graph, dyads, values in probes
    ]
    outer = _Predictors.of(large, large_terms, carried)
    unseen = inner.names[~inner.estimated.any(axis=0)]
    free = np.isfinite(inner.shift) & np.isfinite(outer.shift)
    if (inner.shift != outer.shift)[~free].any() or not set(unseen) <= set(outer.names):
        return False
    gap = inner.shift[free] - outer.shift[free]
    gap[np.abs(gap) <= 1e-12 * np.abs(inner.shift[free])] = 0
    targets = _unit_columns(np.column_stack([inner.estimated[free], gap]))
    basis = _unit_columns(outer.estimated[free])
    return bool(np.abs(basis @ np.linalg.lstsq(basis, targets)[0] - targets).max(initial=0) < 1e-8)


def _probes(specification: Specification, *terms: Terms) -> list[_Probe]:
    """Graphs from sparser than the observed one to denser, each with dyads to toggle in it."""
    space = specification.space
    rng, edges = np.random.default_rng(0), space.network.edges
    size = max(_VALUES_PER_PROBE // len(terms[0]), _LEAST_DYADS_PER_PROBE)
    share = min(1.0, size / space.free_count)
    ties = edges[space.is_free(edges)]
    extra = space.random_dyads(min(0.3, len(edges) / space.free_count), rng)
    denser = space.network.from_keys(np.union1d(*map(space.network.keys, (edges, extra))))
    sparser = np.concatenate([space.fixed_edges, ties[::2]])
    some_ties = rng.permutation(ties)[:size]
    probes: list[_Probe] = []
    for graph in edges, sparser, denser:
        dyads = np.concatenate([some_ties, space.random_dyads(share, rng)])
        values = rng.choice(_telling_values(terms), len(dyads)) if space.network.is_valued else None
        probes.append((EdgeList(space.network, graph), dyads, values))
    return probes


def _telling_values(all_terms: tuple[Terms, ...]) -> np.ndarray:
    """Values on each side of every threshold, and enough others to tell functions apart."""
    network = all_terms[0].network
    assert network.reference is not None
    breaks = [each for terms in all_terms for each in terms.hints["breaks"] or ()]
    values = np.add.outer([*network.typical_values, *breaks], [-1, -1e-6, 0, 1e-6, 1, 7]).ravel()
    values = np.unique(values.round() if network.reference.discrete else values)
    return values[network.reference.holds(values)]


def _unit_columns(matrix: np.ndarray) -> np.ndarray:
    sizes = np.abs(matrix).max(axis=0, initial=0)
    return matrix / np.where(sizes > 0, sizes, 1)
