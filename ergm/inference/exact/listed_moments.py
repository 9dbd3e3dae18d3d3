"""The mean and covariance of the statistics over a list of all graphs.

The graphs of a part lie in a grid, by the high and the low bits of their codes. A graph is
described by those bits and by a few coordinates of its dyad-dependent statistics. Sums along the
grid then give all moments in a few operations for each graph, however many statistics there are.
"""

import math

import numpy as np

from ergm.runtime.compiling import compiled, subroutine
from ergm.runtime.compiling.machine import keep_scalar

#: Below this total, products of weights may have lost their digits.
_LEAST_TOTAL = 1e-200


@compiled
def add_moments(
    parts: np.ndarray,
    kinds: np.ndarray,
    table: np.ndarray,
    changes: np.ndarray,
    levels: np.ndarray,
    log_odds: np.ndarray,
    moments: np.ndarray,
) -> float:
    """Add to `moments` the covariance, and in its last row the mean. Returns the sum of log Z.

    A row of `parts` holds the first graph, the ends of the dyads and rows, the observed code, and
    how often it counts. A graph weighs the `levels` of its row and the `log_odds` of its ties.
    """
    log_total, width = 0.0, table.shape[1]
    for part in range(len(parts)):
        start, dyad, last_dyad, row, last_row, observed, copies = parts[part]
        size = last_dyad - dyad
        coordinates, axes = _coordinates(table[row:last_row])
        own = kinds[start : start + (1 << size)], row, levels[row:last_row]
        products, log_z = _products(own[0], own[1], own[2], log_odds[dyad:last_dyad], coordinates)
        count, means = size + len(axes), products[-1]
        slopes, turned = np.empty((count, width)), np.zeros((count, width))
        for a in range(count):
            is_tied = a < size and observed >> a & 1
            log_z -= log_odds[dyad + a] if is_tied else 0.0
            for k in range(width):
                slopes[a, k] = changes[dyad + a, k] if a < size else axes[a - size, k]
                moments[width, k] += copies * (means[a] - is_tied) * slopes[a, k]
        for a in range(count):
            for b in range(count):
                _add(turned[a], products[a, b] - means[a] * means[b], slopes[b])
            for k in range(width):
                _add(moments[k], copies * slopes[a, k], turned[a])
        log_total += copies * log_z
    return log_total


@subroutine
def _add(target: np.ndarray, factor: float, values: np.ndarray) -> None:
    for k in range(len(values) if factor else 0):
        keep_scalar()
        target[k] += factor * values[k]


@subroutine
def _coordinates(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Orthonormal axes that span the rows, and for each axis the coordinates of the rows."""
    count, width, rank = len(rows), rows.shape[1], 0
    axes, coordinates = np.zeros((width + 1, width)), np.zeros((width, count + 1))
    for row in range(count):
        rest = axes[rank]
        for k in range(width):
            rest[k] = rows[row, k]
        whole = _dot(rest, rest)
        for axis in range(2 * rank):  # Twice, as rounding leaves a part after the first time.
            share = _dot(rest, axes[axis % rank])
            coordinates[axis % rank, row + 1] += share
            _add(rest, -share, axes[axis % rank])
        length = math.sqrt(_dot(rest, rest))
        if length**2 > 1e-26 * whole and rank < width:
            for k in range(width):
                rest[k] /= length
            coordinates[rank, row + 1] = length
            rank += 1
    return coordinates[:rank], axes[:rank]


@subroutine
def _dot(one: np.ndarray, other: np.ndarray) -> float:
    total = 0.0
    for k in range(len(one)):
        keep_scalar()
        total += one[k] * other[k]
    return total


@subroutine
def _sums_of_bits(steps: np.ndarray) -> np.ndarray:
    """For each code, the sum of the steps at its bits."""
    sums = np.zeros(1 << len(steps))
    for bit in range(len(steps)):
        for code in range(1 << bit):
            keep_scalar()
            sums[code + (1 << bit)] = sums[code] + steps[bit]
    return sums


@subroutine
def _fold(weights: np.ndarray, count: int, out: np.ndarray) -> float:
    """For each of `count` bits, the weight of the codes that have it; returns that of all codes.

    It overwrites the weights.
    """
    for bit in range(count - 1, -1, -1):
        lower, upper, total = weights[: 1 << bit], weights[1 << bit :], 0.0
        for code in range(1 << bit):
            total += upper[code]
            lower[code] += upper[code]
        out[bit] = total
    return weights[0]


@subroutine
def _products(
    kinds: np.ndarray,
    first_row: int,
    levels: np.ndarray,
    log_odds: np.ndarray,
    coordinates: np.ndarray,
) -> tuple[np.ndarray, float]:
    """Mean products of the bits, the coordinates and 1; and log Z."""
    size, rank = len(log_odds), len(coordinates)
    low, count = (size + 1) // 2, size + rank + 1
    # A graph that is ruled out has the kind 0, which has no weight.
    logs = np.full(len(levels) + 1, -np.inf), _sums_of_bits(log_odds[:low])
    for kind in range(len(levels)):
        logs[0][kind + 1] = levels[kind]
    highs, span = _sums_of_bits(log_odds[low:]), 1 << low
    factors, top = _scaled(logs[0]), _largest(logs[0]) + _largest(logs[1]) + _largest(highs)
    lows, scales = _scaled(logs[1]), _scaled(highs)
    own, weights, found = np.empty(span, np.uint32), np.empty(span), np.empty(count)
    for in_logs in range(2):
        products = np.zeros((count, count))
        by_low, by_kind = np.zeros((rank + 1, span)), np.zeros(len(factors))
        top = _top(kinds, first_row, logs[0], logs[1], highs) if in_logs else top
        for high in range(len(highs)):
            codes, scale = kinds[high * span :], scales[high]
            for code in range(span):
                own[code] = max(codes[code] - first_row + 1, 0)
                weights[code] = scale * lows[code] * factors[own[code]]
            for code in range(span * in_logs):
                weights[code] = math.exp(highs[high] + logs[1][code] + logs[0][own[code]] - top)
            _sum_row(weights, own, coordinates, by_low, by_kind, found[size:])
            total = found[-1] = _fold(weights, low, found)
            for bit in range(low, size):
                found[bit] = total * (high >> bit - low & 1)
            for bit in range(low, size):
                _add(products[bit], float(high >> bit - low & 1), found)
            _add(products[-1], 1.0, found)
        if products[-1, -1] > _LEAST_TOTAL:
            break
    _complete(products, by_low, by_kind, coordinates, low)
    total = products[-1, -1]
    for a in range(count):
        for b in range(count):
            products[a, b] /= total
    return products, top + math.log(total)


@subroutine
def _largest(values: np.ndarray) -> float:
    top = -np.inf
    for value in values:
        top = max(top, value)
    return top


@subroutine
def _scaled(logs: np.ndarray) -> np.ndarray:
    weights, top = np.empty(len(logs)), _largest(logs)
    for k in range(len(logs)):
        weights[k] = math.exp(logs[k] - top)
    return weights


@subroutine
def _top(
    kinds: np.ndarray, first_row: int, levels: np.ndarray, lows: np.ndarray, highs: np.ndarray
) -> float:
    top = -np.inf
    for code in range(len(kinds)):
        level = levels[max(kinds[code] - first_row + 1, 0)]
        top = max(top, level + lows[code % len(lows)] + highs[code // len(lows)])
    return top


@subroutine
def _sum_row(
    weights: np.ndarray,
    kinds: np.ndarray,
    coordinates: np.ndarray,
    by_low: np.ndarray,
    by_kind: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Sum one row of the grid times each coordinate, and add it to the sums by column and kind."""
    plain = by_low[-1]
    for code in range(len(weights)):
        plain[code] += weights[code]
        by_kind[kinds[code]] += weights[code]
    for axis in range(len(coordinates)):
        values, sums, total = coordinates[axis], by_low[axis], 0.0
        for code in range(len(weights)):
            value = weights[code] * values[kinds[code]]
            sums[code] += value
            total += value
        totals[axis] = total


@subroutine
def _complete(
    products: np.ndarray, by_low: np.ndarray, by_kind: np.ndarray, coordinates: np.ndarray, low: int
) -> None:
    """Fill in the rows of the low bits and of the coordinates."""
    rank, weights = len(coordinates), np.empty(by_low.shape[1])
    size = len(products) - 1 - rank
    for bit in range(low):
        for code in range(len(weights)):
            weights[code] = by_low[rank, code] * (code >> bit & 1)
        _fold(weights, low, products[bit])
    for axis in range(rank):
        _fold(by_low[axis], low, products[size + axis])
        for other in range(rank):
            for kind in range(len(by_kind)):
                product = coordinates[axis, kind] * coordinates[other, kind]
                products[size + axis, size + other] += by_kind[kind] * product
    for a in range(len(products) - 1):
        for b in range(low, size):
            products[a, b] = products[b, a] if not low <= a < size else products[a, b]
        for b in range(size, size + rank if a < low else 0):
            products[a, b] = products[b, a]
