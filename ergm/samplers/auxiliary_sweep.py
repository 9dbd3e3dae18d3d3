"""The compiled sweep of the auxiliary chain: φ given the degrees, then all dyads given φ.

Dyads are visited by offset: (i, i + offset mod n) for every i. All loops then have the same
length and no reduction, so they vectorise even for small n.

Each dyad's uniform number is a hash of the sweep's key and the dyad. A draw is thus the same
on any number of threads, and φ and the key are enough to rebuild its edges.

Dyads are decided in single precision, unless the uniform number is within `_MARGIN` of the
probability. Those few are decided again in double precision with more random bits, so the
result is as if all had been.
"""

import math
from typing import Self

import numpy as np

from ergm import threads
from ergm.compiling import Floats, Ints, Longs, Singles, Struct, Words, compiled, helper
from ergm.compiling.machine import halves, is_set, shifted, wide
from ergm.streams import STRIDE, scramble

_LANES = 64  # Loop lengths are multiples of this, so no scalar remainder runs.
_SEGMENT = 1024  # Dyads decided at once; their arrays stay in the first-level cache.
_MARGIN = 2.0**-20  # Four times the rounding error of the single-precision comparison.
_LARGEST_LOG_ODDS = 40.0  # Two such factors multiply within single precision.


class Sweep(Struct):
    """The state of a chain between the halves of a sweep."""

    n: int
    padded: int
    theta1: float
    theta2: float
    flips: int
    degrees: Ints
    phi: Floats
    key: int
    flipped: int
    margin: float
    #: exp(2 θ2 φ_i + θ1): followed by zeros; for half of the nodes; and twice in a row.
    tail_odds: Singles
    half_odds: Singles
    head_odds: Singles

    @classmethod
    def of(cls, n: int, theta1: float, theta2: float) -> Self:
        """A state with room for `n` nodes."""
        padded = -(-n // _LANES) * _LANES
        return cls(
            n=n,
            padded=padded,
            theta1=theta1,
            theta2=theta2,
            phi=np.empty(n),
            tail_odds=_aligned(padded, np.float32),
            half_odds=_aligned(padded, np.float32),
            head_odds=_aligned(n + padded, np.float32),
        )


class Counts(Struct):
    """One thread's share of the new degrees."""

    tails: Ints
    heads: Ints
    words: Words
    stop: Longs

    @classmethod
    def of(cls, sweep: Sweep) -> Self:
        """Zero counts for the nodes of `sweep`."""
        return cls(
            tails=_aligned(sweep.padded, np.int32),
            heads=_aligned(sweep.n + sweep.padded, np.int32),
            words=_aligned(_SEGMENT // 2, np.uint64),
            stop=threads.stop_flag(),
        )


def _aligned(length: int, dtype: type) -> np.ndarray:
    """Zeros that begin a cache line and share none with other arrays."""
    block: np.ndarray = np.zeros(length + 32, dtype)
    start = -block.ctypes.data % 64 // block.itemsize
    return block[start : start + length]


@helper
def _node_log_odds(sweep: Sweep, node: int) -> float:
    return 2 * sweep.theta2 * sweep.phi[node] + sweep.theta1


@helper
def _set_odds(sweep: Sweep) -> None:
    least, most = math.inf, -math.inf
    for i in range(sweep.n):
        log_odds = _node_log_odds(sweep, i)
        least, most = min(least, log_odds), max(most, log_odds)
        odds = math.exp(min(max(log_odds, -_LARGEST_LOG_ODDS), _LARGEST_LOG_ODDS))
        sweep.tail_odds[i] = sweep.head_odds[i] = sweep.head_odds[sweep.n + i] = odds
    for i in range(sweep.n // 2):
        sweep.half_odds[i] = sweep.tail_odds[i]
    # Clamping changes nothing unless large log-odds of opposite signs cancel.
    cancelling = min(most, -least) > _LARGEST_LOG_ODDS / 2
    sweep.margin = 2.0 if cancelling else _MARGIN


@helper
def _decide_roughly(
    bits: int, tail_odds: float, head_odds: float, margin: np.float32
) -> tuple[bool, bool]:
    """Whether the dyad is an edge, and whether that was too close to call."""
    odds = tail_odds * head_odds
    total = np.float32(1) + odds
    excess = (np.float32(bits) * np.float32(2.0**-32) + np.float32(0.5)) * total - odds
    return excess < np.float32(0), abs(excess) < margin * total  # type: ignore[return-value]


@helper
def _decide_exactly(sweep: Sweep, counts: Counts, place: int, i: int, j: int) -> bool:
    further = scramble(counts.words[place >> 1] + STRIDE * np.uint64(1 + (place & 1)))
    fraction = wide(further >> np.uint64(11)) * 2.0**-53
    uniform = (halves(counts.words)[place] + 2.0**31 + fraction) * 2.0**-32
    return uniform * (1 + math.exp(-_node_log_odds(sweep, i) - _node_log_odds(sweep, j))) < 1


@helper
def _count_offset(sweep: Sweep, counts: Counts, offset: int) -> None:
    """Decide the dyads (i, i + offset mod n) and add the edges to `counts`."""
    # Half way round, i and i + offset would meet twice.
    halfway = 2 * offset == sweep.n
    dyads = offset if halfway else sweep.n
    margin, words, bits = np.float32(sweep.margin), counts.words, halves(counts.words)
    for start in range(0, dyads, _SEGMENT):
        length = min(_SEGMENT, sweep.padded - start)
        counter = np.uint64(sweep.key) + STRIDE * np.uint64((offset * sweep.padded + start) >> 1)
        for place in range(length >> 1):
            words[place] = scramble(counter)
            counter += STRIDE
        tail_odds = shifted(sweep.half_odds if halfway else sweep.tail_odds, start)
        head_odds = shifted(sweep.head_odds, start + offset)
        tails, heads = shifted(counts.tails, start), shifted(counts.heads, start + offset)
        any_close = False
        for place in range(length):
            edge, close = _decide_roughly(bits[place], tail_odds[place], head_odds[place], margin)
            tails[place] += edge
            heads[place] += edge
            any_close |= close
        if not any_close:
            continue
        for place in range(min(length, dyads - start)):
            edge, close = _decide_roughly(bits[place], tail_odds[place], head_odds[place], margin)
            if close:
                i = start + place
                exact = _decide_exactly(sweep, counts, place, i, (i + offset) % sweep.n)
                tails[place] += wide(exact) - wide(edge)
                heads[place] += wide(exact) - wide(edge)


@compiled
def begin(sweep: Sweep, rng: np.random.Generator) -> None:
    """Draw φ given the degrees, and the key for the dyads."""
    others = sweep.n - 1
    spread = 1 / math.sqrt(others * sweep.theta2)
    for i in range(sweep.n):
        sweep.phi[i] = (2 * sweep.degrees[i] - others) / others + spread * rng.standard_normal()
    sweep.key = scramble(wide(rng.random() * 2.0**53))
    _set_odds(sweep)


@compiled
def count(sweep: Sweep, counts: Counts, first: int, step: int) -> None:
    """Decide the dyads at offsets `first`, ``first + step``, and so on."""
    for offset in range(first, sweep.n // 2 + 1, step):
        if is_set(counts.stop):
            return
        _count_offset(sweep, counts, offset)


@compiled
def collect(sweep: Sweep, counts: Counts, accumulate: bool) -> None:
    """Move counts into the degrees, leaving them zero."""
    n, degrees, tails, heads = sweep.n, sweep.degrees, counts.tails, counts.heads
    for i in range(n):
        degrees[i] = accumulate * degrees[i] + tails[i] + heads[i] + heads[n + i]
        tails[i] = heads[i] = heads[n + i] = 0


@compiled
def finish(sweep: Sweep, rng: np.random.Generator) -> tuple[int, int]:
    """Make the flip move, and return the numbers of edges and two-stars."""
    others, degrees = sweep.n - 1, sweep.degrees
    if sweep.flips:
        spin_sum = -(sweep.n * others // 2)
        for i in range(sweep.n):
            spin_sum += degrees[i]
        sweep.flipped = rng.random() * (1 + math.exp(2 * sweep.theta1 * spin_sum)) < 1
    ends = pairs = 0
    for i in range(sweep.n):
        degree = others - degrees[i] if sweep.flipped else wide(degrees[i])
        degrees[i] = degree
        ends += degree
        pairs += degree * (degree - 1)
    return ends // 2, pairs // 2


@compiled
def fill(
    sweep: Sweep, counts: Counts, rng: np.random.Generator, trace: np.ndarray, thin: int
) -> None:
    """For each row of `trace`, make `thin` sweeps and write the edges and two-stars."""
    one, no = wide(1), bool(wide(0))  # Not literals, which would compile the callees again.
    for draw in range(len(trace)):
        for _ in range(thin):
            if is_set(counts.stop):
                return
            begin(sweep, rng)
            count(sweep, counts, one, one)
            collect(sweep, counts, no)
            trace[draw, 0], trace[draw, 1] = finish(sweep, rng)


@compiled
def rebuild(sweep: Sweep, counts: Counts, edges: np.ndarray) -> None:
    """Write out the edges of the draw that `phi`, `key` and `flipped` describe."""
    _set_odds(sweep)
    written = 0
    for offset in range(1, sweep.n // 2 + 1):
        count(sweep, counts, offset, sweep.n)
        if is_set(counts.stop):
            return
        for i in range(offset if 2 * offset == sweep.n else sweep.n):
            if counts.tails[i] != sweep.flipped:
                j = (i + offset) % sweep.n
                edges[written, 0], edges[written, 1] = min(i, j), max(i, j)
                written += 1
            counts.tails[i] = 0
