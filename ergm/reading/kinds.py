"""Whether ties are undirected, directed or two-mode."""

from itertools import compress

import numpy as np

from ergm.errors import InputError, listing
from ergm.reading.codes import ABSENT, UNOBSERVED, states_of
from ergm.reading.options import Options
from ergm.reading.ties import Ties

#: With fewer ties, two columns may share no node by chance.
_MANY_TIES = 10


def is_two_mode(ties: Ties, options: Options) -> bool:
    """Whether the network is two-mode. If so, every node ends up with its mode."""
    if options.two_mode is False:
        ties.node_attributes.pop("bipartite", None)
        return False
    if "bipartite" not in ties.node_attributes and not options.directed:
        _take_modes_from_igraph(ties)
    if not options.two_mode and "bipartite" not in ties.node_attributes:
        _refuse_unstated_modes(ties, options)
        return False
    if options.directed:
        raise InputError(
            f"{ties.origin} holds a two-mode network, which is undirected. Leave out "
            "directed=True, or pass two_mode=False."
        )
    modes = np.full(len(ties.labels), -1)
    if "bipartite" in ties.node_attributes:
        modes[:] = [mode if mode in (0, 1) else -1 for mode in ties.node_attributes["bipartite"]]
    else:
        modes[ties.pairs[:, 0]], modes[ties.pairs[:, 1]] = 0, 1
    tails, heads = modes[ties.pairs].T
    # With two_mode=True, a loop is a label that both modes use.
    checked = (ties.weights != 0) & (~ties.loops | bool(options.two_mode))
    ties.refuse(
        checked & (tails == heads) & (tails >= 0),
        "{pair} joins two nodes of one mode. Give the modes different labels and a column "
        "each, or pass two_mode=False.",
    )
    if (modes < 0).any():
        raise InputError(
            f"{ties.origin}: the mode of {listing(compress(ties.labels, modes < 0))} is not known. "
            "Give the node table a column 'bipartite' with 0 or 1 for every node."
        )
    ties.node_attributes["bipartite"] = modes.tolist()
    return True


def _take_modes_from_igraph(ties: Ties) -> None:
    """igraph marks the second mode with a true `type`."""
    types = ties.node_attributes.get("type", [None])
    if all(each in (0, 1) for each in types) and (ties.weights != 0).any():
        modes = np.array(types, int)
        tails, heads = modes[ties.pairs[ties.weights != 0]].T
        if (tails != heads).all() and (not ties.directed or np.ptp(tails) == 0):
            ties.node_attributes["bipartite"] = modes.tolist()
            ties.remarks.append("took 'type' as the mode")


def _refuse_unstated_modes(ties: Ties, options: Options) -> None:
    if ties.directed is not None or options.directed is not None or ties.is_matrix:
        return
    tails, heads = (np.bincount(end, minlength=len(ties.labels)) for end in ties.pairs.T)
    are_apart = len(ties.pairs) >= _MANY_TIES and not (tails * heads).any()
    if are_apart and min(tails.max(), heads.max()) > 1:
        raise InputError(
            f"{ties.origin} has no node in both of its columns, so it may be a two-mode network. "
            "Pass two_mode=True or two_mode=False."
        )


def is_directed(ties: Ties, options: Options) -> bool:
    """Whether a one-mode network is directed. A symmetric matrix loses one of its halves."""
    if options.directed and ties.directed is False:
        raise InputError(f"{ties.origin} says that it is undirected. Leave out directed=True.")
    if ties.is_matrix and not options.directed:
        return _is_directed_matrix(ties, options)
    if options.directed is not None or ties.directed is not None:
        return bool(ties.directed if options.directed is None else options.directed)
    ties.refuse(
        ties.pairs[ties.first_mentions(directed=False), 0] != ties.pairs[:, 0],
        "{pair} is listed in both directions, so the network may be directed. Pass "
        "directed=True, or directed=False to merge the two.",
    )
    ties.remarks.append("pass directed=True if ties have a direction")
    return False


def _is_directed_matrix(ties: Ties, options: Options) -> bool:
    ties.keep(np.flatnonzero(ties.weights != 0))
    states, facing = states_of(ties, options), _facing(ties)
    upper, n = ties.pairs[:, 0] < ties.pairs[:, 1], len(ties.labels)
    differs = states != np.append(states, ABSENT)[facing]
    if not differs.any():
        if np.allclose(ties.weights, ties.weights[facing], equal_nan=True):
            ties.keep(np.flatnonzero(upper))
        elif options.directed is None and options.response is not None:
            return True
        elif options.directed is None:
            raise InputError(
                f"{ties.origin} returns every tie, but with other weights, so it may be directed. "
                "Pass directed=True or directed=False."
            )
        return False
    for half in upper, ~upper:
        unused = states[~half]
        is_blanked = len(unused) == n * (n - 1) // 2 and (unused == UNOBSERVED).all()
        if is_blanked or not len(unused):
            if options.directed is None:
                raise InputError(
                    f"{ties.origin} has ties on one side of the diagonal only. Pass directed=False "
                    "if it is half of a symmetric matrix, or else directed=True."
                )
            ties.keep(np.flatnonzero(half))
            return False
    if options.directed is None:
        return True
    if options.repeats is None:
        raise ties.error(
            differs.argmax(),
            "the matrix is not symmetric at {pair}. Pass directed=True; or repeats='max' for a "
            "tie in either direction, or repeats='min' for one in both.",
        )
    ties.add_reversed(facing < 0)
    ties.weights[len(facing) :] = 0
    return False


def _facing(ties: Ties) -> np.ndarray:
    """For each pair, the index of its reverse, or -1."""
    keys = ties.keys(directed=True)
    order = np.argsort(keys)
    reverses = ties.pairs[:, 1].astype(np.int64) * len(ties.labels) + ties.pairs[:, 0]
    found = order[np.searchsorted(keys[order], reverses) % max(len(keys), 1)]
    return np.where(keys[found] == reverses, found, -1)
