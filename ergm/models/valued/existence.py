"""Whether a model of unbounded values has a law: its total weight must be finite.

Each of some small shapes, from one tie to a clique, is given enormous values. If its weight has not
died away by then, the total is infinite.
"""

from collections.abc import Iterator

import attrs
import numpy as np

from ergm.models.base import ERGM
from ergm.models.dyad_classes import DyadClasses
from ergm.models.valued.laws import pulls_of
from ergm.network.compact import EdgeList
from ergm.network.space import SampleSpace
from ergm.numerics import distinct_rows, finite_part
from ergm.statistics.terms import Terms

_SIZES = 1e30, 1e100, 1e300
_MOST_DYADS, _MOST_CLASSES, _MOST_GROUPS = 50_000, 200, 6
# Where no dyad can be without a tie, a fit visits them all anyway.
_CLIQUE, _CLIQUE_WITHOUT_ZEROS = 24, 400


@attrs.frozen(eq=False)
class FarGraphs:
    """Graphs with enormous values: their statistics, the logs of their reference weight and of how
    many graphs are like each, and their shapes in words."""

    statistics: np.ndarray
    offsets: np.ndarray
    shapes: list[str]

    def diverge(self, parameters: np.ndarray, pulls: np.ndarray) -> np.ndarray:
        """For each row of parameters, which of the graphs keep their weight."""
        with np.errstate(over="ignore", invalid="ignore"):
            finite, pull = finite_part(parameters), self.statistics @ pulls
            rounding = 1e-12 * np.abs(finite) @ np.abs(self.statistics.T)
            heavy = finite @ self.statistics.T + self.offsets + rounding > 0
        return heavy & (pull >= 0) | (pull > 1e20)


def lawless(model: ERGM, parameters: np.ndarray) -> np.ndarray:
    """Which rows of coefficients for the model's terms leave no law."""
    reference = model.network.reference
    if reference is None or reference.is_bounded:
        return np.zeros(len(parameters), bool)
    return _far_graphs(model, parameters).diverge(parameters, pulls_of(model.support)).any(axis=1)


def divergence(model: ERGM) -> str | None:
    """Why the model has no law, or None if it seems to have one."""
    if not lawless(model, model.parameters[None])[0]:
        return None
    far, names = _far_graphs(model, model.parameters), model.terms.names
    reference = model.network.reference
    worst = int(far.diverge(model.parameters[None], pulls_of(model.support)).argmax())
    sizes = far.statistics[worst] / np.abs(far.statistics[worst]).max(initial=1)
    pushes = sizes * model.parameters.clip(-1e100, 1e100)
    way_out = "Add sum with a negative coefficient, or choose another reference."
    if pushes.max() > 0:
        name = names[pushes.argmax()]
        tamer = "transform='sqrt'" if "covar" in name else "a term that grows more slowly"
        tamer = "mutual('min')" if name == "mutual.product" else tamer
        value = model.parameters[pushes.argmax()]
        way_out = f"The cause is {name} = {value:.3g}. Weaken it, or use {tamer}."
    elif "sum" in names:
        way_out = "Make the coefficient of sum negative."
    return (
        f"under the {reference} reference, the weight of {far.shapes[worst]} does not die away as "
        f"the values grow, so the probabilities cannot add up to 1. {way_out}"
    )


def _far_graphs(model: ERGM, parameters: np.ndarray) -> FarGraphs:
    terms, space = model.terms, model.space
    joint = bool(parameters[..., ~terms.independent_columns].any())
    if (key := (FarGraphs, space, joint)) not in terms.tables:
        with np.errstate(over="ignore", invalid="ignore"):
            found = [*_single_ties(terms, space), *(_shapes(terms, space) if joint else ())]
        kept = [each for each in found if np.isfinite([*each[0], each[1]]).all()]
        statistics = np.array([each[0] for each in kept]).reshape(-1, len(terms))
        offsets = np.array([each[1] for each in kept])
        terms.tables[key] = FarGraphs(statistics, offsets, [each[2] for each in kept])
    return terms.tables[key]


def _signs(space: SampleSpace) -> tuple[float, ...]:
    assert space.network.reference is not None
    return (1.0, -1.0) if space.network.reference.low < 0 else (1.0,)


def _offset(space: SampleSpace, values: np.ndarray) -> float:
    return space.network.log_reference(values) + float(np.log(np.abs(values)).sum())


def _single_ties(terms: Terms, space: SampleSpace) -> Iterator[tuple[np.ndarray, float, str]]:
    dyads, network = _telling_dyads(terms, space), space.network
    for value in np.outer(_SIZES, _signs(space)).ravel() if len(dyads) else ():
        rows = terms.change_statistics(space.fixed_edges, dyads, np.full(len(dyads), value))
        if np.isfinite(rows).all():
            offset = _offset(space, np.array([value]))
            first = distinct_rows(rows / np.abs(rows).max(axis=0).clip(1e-300))[0]
            for row, pair in zip(rows[first], network.labelled(dyads[first])):
                yield row, offset, f"a tie such as {pair}"


def _telling_dyads(terms: Terms, space: SampleSpace) -> np.ndarray:
    """Free dyads of every kind; or if kinds are many, some that include the most extreme."""
    rng, classes = np.random.default_rng(0), DyadClasses.of(terms, space)
    if space.free_count <= _MOST_DYADS and (len(classes.sizes) > _MOST_CLASSES or len(space.fixed)):
        return space.listed_dyads
    if len(classes.sizes) <= _MOST_CLASSES and space.only is None and not len(space.fixed):
        return classes.examples()
    features = [part.features for part in terms.parts if part.features is not None]
    order = np.argsort(np.column_stack([np.zeros(space.network.n), *features]), axis=0)
    extreme = np.unique([order[:2], order[-2:]]).astype(np.int32)[:_MOST_CLASSES]
    some = space.random_dyads(min(1.0, _MOST_DYADS / 5 / max(space.free_count, 1)), rng)
    return np.concatenate([some, space.random_dyads(1.0, rng, extreme)])


def _shapes(terms: Terms, space: SampleSpace) -> Iterator[tuple[np.ndarray, float, str]]:
    network, rng = space.network, np.random.default_rng(0)
    classes = DyadClasses.of(terms, space).coarsened(_MOST_GROUPS)
    groups = np.split(classes.members, classes.starts[1:])[:_MOST_GROUPS]
    largest = _CLIQUE if terms.hints["triadic"] or network.has_zeros else _CLIQUE_WITHOUT_ZEROS
    hub = np.column_stack([np.zeros(network.n, np.int32), np.arange(network.n, dtype=np.int32)])
    found = [(f"a star around node {network.labels[0]!r}", x) for x in (hub, hub[:, ::-1])]
    for nodes in [*groups * (len(groups) > 1), None]:
        for size in 2, 3, 4, largest if nodes is None else _CLIQUE // 2:
            among = network.some_nodes(size, rng) if nodes is None else nodes[:size]
            found.append((f"ties among {len(among)} nodes", space.random_dyads(1.0, rng, among)))
    for shape, dyads in found[not network.directed :]:
        if len(dyads := (dyads := network.oriented(dyads))[space.is_free(dyads)]) < 2:
            continue
        patterns = [np.full(len(dyads), sign) for sign in _signs(space)]
        if len(patterns) > 1:
            tails, heads = dyads.T
            patterns += [np.sign(heads - tails), (-1.0) ** (tails + heads), (-1.0) ** heads]
        for values in (size * pattern for size in _SIZES[:2] for pattern in patterns):
            yield terms.evaluate(EdgeList(network, dyads, values)), _offset(space, values), shape
