"""Numbers that stand for unobserved, impossible or forced dyads, as RSiena's 9, 10 and 11 do."""

import numpy as np

from ergm.errors import InputError
from ergm.reading.options import Options
from ergm.reading.ties import Ties

ABSENT, TIED, UNOBSERVED, IMPOSSIBLE, FORCED = range(5)

_USUAL_CODES = {
    **dict.fromkeys((6, 9, 99, 999, 9999), "unobserved"),
    10: "impossible",
    11: "forced",
}


def states_of(ties: Ties, options: Options) -> np.ndarray:
    """What each pair's weight says of its dyad."""
    states = (ties.weights != 0).astype(np.int8)
    states[np.isnan(ties.weights)] = UNOBSERVED
    given = options.unobserved, options.impossible, options.forced
    for state, codes in zip((UNOBSERVED, IMPOSSIBLE, FORCED), given):
        if codes:
            states[np.isin(ties.weights, codes)] = state
    return states


def refuse_doubtful_weights(ties: Ties, options: Options) -> None:
    """Refuse weights that may be codes, or that may not be ties."""
    tied = (states_of(ties, options) == TIED) & ~ties.loops
    if options.weight is False:
        ties.weights[tied], ties.valued = 1, False
    if options.response is None and (negative := tied & (ties.weights < 0)).any():
        value = f"{ties.weights[negative.argmax()]:g}"
        raise ties.error(
            negative.argmax(),
            f"the weight of {{pair}} is negative, so it is not clear whether it is a tie. Pass "
            f"relation='positive' or relation='negative' for ties of one sign, or "
            f"unobserved={value} if it is a code, or response='weight' to model the values.",
        )
    infinite = tied & np.isinf(ties.weights)
    ties.refuse(
        infinite, "the weight of {pair} is infinite. Write 0 for no tie, or NA if unobserved."
    )
    if options.weight is not True and (codes := _likely_codes(ties, tied)):
        by_option = {
            option: [c for c in codes if _USUAL_CODES[c] == option]
            for option in map(_USUAL_CODES.get, codes)
        }
        advice = ", ".join(f"{o}={c if len(c) > 1 else c[0]}" for o, c in by_option.items())
        raise InputError(
            f"{ties.origin} holds {' and '.join(map(str, codes))}, which may be codes for "
            f"unobserved or structurally fixed dyads, as in RSiena. If so, pass {advice}. If they "
            "are weights, pass weight=True."
        )


def _likely_codes(ties: Ties, tied: np.ndarray) -> list[int]:
    """The usual codes, if they stand out from ties of 1, or if one fills a node's row."""
    weights = ties.weights[tied]
    heavy = weights[weights != 1]
    codes = [code for code in _USUAL_CODES if (heavy == code).any()] if len(heavy) else []
    if not codes or len(heavy) == len(weights):
        return []
    if codes != [6] and np.isin(heavy, codes).all():
        return codes
    others = len(ties.labels) - 1
    fills_row = any(np.bincount(ties.pairs[tied, 0][weights == c]).max() >= others for c in codes)
    return codes if fills_row and others > 2 and weights[~np.isin(weights, codes)].max() < 6 else []
