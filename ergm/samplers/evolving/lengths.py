"""How long the chain of a step must be, measured by drawing that step many times."""

import math

import attrs
import numpy as np

from ergm.errors import ConvergenceError
from ergm.samplers.convergence import effective_size, varying
from ergm.samplers.evolving.chain import TransitionChain, Tuning
from ergm.samplers.toggling.mixture import best_weights

# The chain starts with no change. After so many relaxation times, a thousandth of that remains.
_RELAXATIONS = 7.0
_FIRST_SWEEPS, _LEAST_ROWS, _MOST_ROWS = 32, 256, 2**15
# The share of a job's changes to draw in trials, and the least and most of them.
_SHARE, _LEAST_CHANGES, _MOST_CHANGES = 0.03, 1000, 20_000
_LEAST_SURVEYED, _EXACT_TRIALS = 300, 16
_MOST_WORK = 2e9
_PLAIN_SHARE = 5
# Beyond this factor in its edges or changes, a network is measured anew.
_DRIFT = 1.5
# It is also measured anew once there have been so many changes for each edge.
_TURNOVER = 0.5


def measure(chain: TransitionChain, steps: float) -> np.ndarray:
    """Tune the chain to its present network, for a job of so many steps in all.

    Returns the numbers of ties that ended and formed in some trials of the next step.
    """
    chain.tune(Tuning(np.ones(len(chain.law.births))))
    counts, sweeps = np.zeros((_EXACT_TRIALS, 2)), 1
    if any(chain.law.by_chain):
        counts, sweeps = _measure_chain(chain, steps)
    if (exact := ~np.array(chain.law.by_chain)).any():
        drawn = chain.rehearse(_EXACT_TRIALS, 1, whole=True)[:, 0, :2]
        counts = np.where(exact, np.resize(drawn, counts.shape), counts)
    ended, formed = (_DRIFT * counts.mean(axis=0) + 6 * counts.std(axis=0) + 8).astype(int).tolist()
    edges = chain.graph.fixed_count
    slack = 4 * math.sqrt(edges) + 10
    tuning = attrs.evolve(
        chain.tuning,
        sweeps=sweeps,
        most_formed=formed,
        most_ended=ended,
        fewest_edges=int(edges / _DRIFT - slack),
        most_edges=int(edges * _DRIFT + slack),
        steps=1 + int(_TURNOVER * edges / (counts.sum(axis=1).mean() + 1e-3)),
    )
    chain.tune(tuning)
    chain.rehearse(1, 0)
    return counts


def _measure_chain(chain: TransitionChain, steps: float) -> tuple[np.ndarray, int]:
    """The counts of changes once the chain has settled, and the sweeps that it takes."""
    chain.rehearse(1, 0)
    changes, sweeps = _size_sweeps(chain), _FIRST_SWEEPS
    if len(chain.law.births) > 1:
        _weigh_proposals(chain)
    wanted = np.clip(_SHARE * steps * changes, _LEAST_CHANGES, _MOST_CHANGES) / (changes + 4)
    # Every tie is offered for dissolution several times, so that no frail kind is missed.
    offers = 8 * chain.state.persisting * chain.law.by_chain[0]
    while sweeps <= _MOST_ROWS and sweeps * chain.tuning.work <= _MOST_WORK:
        rows = max(_LEAST_ROWS, offers / chain.tuning.dissolutions, wanted * _FIRST_SWEEPS)
        trace = chain.rehearse(max(2, math.ceil(min(rows, _MOST_ROWS) / sweeps)), sweeps)
        if length := _length(trace):
            return trace[:, sweeps // 2 :, :2].reshape(-1, 2), length
        _size_sweeps(chain)
        sweeps *= 2
    raise ConvergenceError(
        f"The chain that draws one step had not settled after {sweeps // 2:,} sweeps. The model "
        "may be close to degenerate: weaken its coefficients, or replace triangles and stars by "
        "gwesp and gwdegree."
    )


def _size_sweeps(chain: TransitionChain) -> float:
    """Lengthen the sweeps until they have two proposals for each change. Returns the changes."""
    while True:
        counts, tuning = chain.rehearse(1, 16, anew=False)[0, 8:, :2].mean(axis=0), chain.tuning
        old = np.array([tuning.dissolutions, tuning.formations])
        new = np.maximum(old, 2 * counts + 6).astype(int)
        chain.tune(attrs.evolve(tuning, dissolutions=int(new[0]), formations=int(new[1])))
        if (new <= 1.2 * old).all():
            return float(counts.sum())


def _weigh_proposals(chain: TransitionChain) -> None:
    surveys = []
    for _ in range(min(30, 1 + _LEAST_SURVEYED // (chain.graph.free_count() + 1))):
        chain.rehearse(1, 4, anew=False)
        surveys.append(chain.surveyed())
    chances, changes = map(np.concatenate, zip(*surveys))
    if len(chances) >= 50:
        # Where a good share of the dyads form, any dyad is a fair guess, and it suits every wave.
        absent = max(chain.law.space.free_count - chain.state.persisting - chain.state.ended, 1)
        plain = min(_PLAIN_SHARE * (1 + len(chances) / len(surveys)) / absent, 1.0)
        weights = (1 - plain) * best_weights(chances, changes)
        weights[0] += plain
        chain.tune(attrs.evolve(chain.tuning, weights=weights))


def _length(trace: np.ndarray) -> int | None:
    """The sweeps after which the trials forget their start, if they are long enough to say."""
    trials, sweeps, _ = trace.shape
    late = trace[:, sweeps // 2 :]
    times = trials * late.shape[1] / effective_size(late)
    # The relaxation time of a statistic whose correlations fall off at one rate.
    slowest = float(times.max().clip(min=1.5))
    length = math.ceil(_RELAXATIONS / math.log((slowest + 1) / (slowest - 1)))
    # Few changes that are slow to come show better in the means than in the correlations.
    while 2 * length <= sweeps:
        window = trace[:, length - 1 : max(sweeps // 2, length + 2)]
        gaps = np.abs(window.mean(axis=(0, 1)) - late.mean(axis=(0, 1)))
        variance = trace[:, length - 1 :].var(axis=(0, 1)) / trials
        noise = np.sqrt(variance * (np.minimum(times / window.shape[1], 1) + times / late.shape[1]))
        if not ((gaps > 3.5 * noise) & varying(trace[:, length - 1 :])).any():
            return length
        length *= 2
    return None
