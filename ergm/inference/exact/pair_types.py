"""Where pairs of nodes are independent across layers, one pair stands for all of its type.

A type is a pair of classes of nodes, with a state of the dyads between the two. So an exact fit
takes time in proportion to the edges, and not to the pairs.
"""

from itertools import product
from typing import Any

import attrs
import numpy as np

from ergm.models.base import ERGM
from ergm.models.dyad_classes import DyadClasses
from ergm.network.layering import Layout
from ergm.network.space import SampleSpace
from ergm.numerics import joint_codes
from ergm.samplers.graph_lists import MAX_DYADS, MAX_PARTS, is_pairwise

#: Fewer dyads than this are as quickly listed one by one.
_FEW_DYADS = 2000
_MOST_CLASSES, _TRIES = 2000, 8


def typical_pairs(model: ERGM) -> tuple[SampleSpace, np.ndarray] | None:
    """The space in which only one pair of each type is free, and how many each stands for.

    Those are in the order of `parts_of`. It is None if the model has no such types, or too many.
    """
    network, space, parts = model.network, model.space, model.terms.parts
    if space.free_count < _FEW_DYADS or space.only is not None or not is_pairwise(model):
        return None
    columns = [space.classes, *(part.classes for part in parts if part.classes is not None)]
    if len(columns) <= len(parts) or len(network.layers) * (1 + network.directed) > MAX_DYADS:
        return None
    layout = Layout(network)
    nodes = attrs.evolve(layout.layer(0), directed=False)
    copies = np.array([np.flatnonzero(layout.layers == k) for k in range(len(network.layers))])
    codes = joint_codes([x[own] for x in columns for own in copies], nodes.n)
    if codes.max() >= _MOST_CLASSES:
        return None
    within = SampleSpace.whole(nodes).closing(
        nodes.block_of, ~np.eye(len(nodes.blocks), dtype=bool)
    )
    classes = DyadClasses(model.terms, within, codes, exact=True)
    marked, states = _states(space, codes)
    types: Any = (
        joint_codes([*np.sort(codes[marked]).T, *states], len(marked)) if len(marked) else []
    )
    _, firsts, counts = np.unique(types, return_index=True, return_counts=True)
    if len(firsts) + len(classes.pairs) > MAX_PARTS:
        return None
    rest = classes.dyad_counts - classes.count(nodes.oriented(marked))
    pairs = np.concatenate([marked[firsts], _unmarked(classes, marked, rest > 0)])
    return _only(space, copies, pairs, np.append(counts, rest[rest > 0]))


def _unmarked(classes: DyadClasses, marked: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """A pair that is not `marked`, for each of the pairs of classes that are `wanted`."""
    nodes, rng = classes.space.network, np.random.default_rng(0)
    found, is_taken = np.zeros_like(classes.pairs), wanted
    for _ in range(_TRIES):
        found[is_taken] = np.sort(classes.examples(rng)[is_taken])
        if not (is_taken := wanted & nodes.among(found, marked)).any():
            break
    # Where chance fails so often, most pairs are marked, and so they are few enough to list.
    keys = set(nodes.keys(marked).tolist()) if is_taken.any() else set()
    for k in np.flatnonzero(is_taken):
        ends = (np.flatnonzero(classes.codes == code).tolist() for code in classes.pairs[k])
        pairs = (sorted(pair) for pair in product(*ends) if pair[0] != pair[1])
        found[k] = next([u, v] for u, v in pairs if u * nodes.n + v not in keys)
    return found[wanted]


def _states(space: SampleSpace, codes: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """The pairs with a tied, unobserved or fixed dyad, and for each of those three a bit mask."""
    network, layout = space.network, Layout(space.network)
    dyads = np.concatenate(
        kinds := [network.edges, network.missing, network.from_keys(space.fixed)]
    )
    ends = layout.places()[dyads]
    ranks = codes[ends] * network.n + ends
    bits = 1 << 2 * layout.layers[dyads[:, 0]] + (ranks[:, 0] > ranks[:, 1]) * network.directed
    keys, pairs = np.unique(network.keys(np.sort(ends)), return_inverse=True)
    kind = np.repeat(np.arange(3), [len(each) for each in kinds])
    return network.from_keys(keys), [np.bincount(pairs, bits * (kind == k)) for k in range(3)]


def _only(
    space: SampleSpace, copies: np.ndarray, pairs: np.ndarray, counts: np.ndarray
) -> tuple[SampleSpace, np.ndarray]:
    network, order = space.network, np.lexsort(pairs.T[::-1])
    dyads = copies[:, np.stack([pairs[order], pairs[order, ::-1]])].reshape(-1, len(pairs), 2)
    dyads = network.oriented(dyads.reshape(-1, 2).astype(np.int32))
    is_free = space.is_free(dyads)
    return space.freeing_only(dyads[is_free]), counts[order][is_free.reshape(-1, len(pairs)).any(0)]
