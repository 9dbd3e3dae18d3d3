"""The ties of a network that changes step by step, each with its onset and its end."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

from ergm.network.network import Network


@attrs.frozen(eq=False)
class Toggles:
    """What happened in some steps. In each, first some ties end and then some form.

    Attributes
    ----------
    dyads
        The dyads that changed, step after step.
    counts
        For each step, how many ended and how many formed.
    """

    dyads: np.ndarray
    counts: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The steps of several, one after another."""
        dyads = np.concatenate([np.empty((0, 2), np.int32), *(each.dyads for each in parts)])
        return cls(dyads, np.concatenate([np.empty((0, 2), int), *(x.counts for x in parts)]))


@attrs.frozen(eq=False)
class TieSpells:
    """For each spell of a tie: its dyad, its first step, and the first step without it.

    That is infinite for a tie that has not ended.
    """

    dyads: np.ndarray
    onsets: np.ndarray
    ends: np.ndarray

    @classmethod
    def at_start(cls, network: Network) -> Self:
        """The ties from which a process sets out at step 0, with the ages that are known."""
        assert network.past is not None
        edges, ages = network.past.edges, network.past.ages
        onsets = np.zeros(len(edges)) if ages is None else 1.0 - ages
        return cls(edges, onsets, np.full(len(edges), np.inf))

    def after(self, toggles: Toggles, first: int, network: Network) -> Self:
        """These spells, none of which has ended, and those of steps from number `first` on."""
        steps = np.repeat(first + np.arange(len(toggles.counts)), toggles.counts.sum(axis=1))
        dyads, times = np.concatenate([self.dyads, toggles.dyads]), np.append(self.onsets, steps)
        forms = np.repeat(np.tile([False, True], len(toggles.counts)), toggles.counts.ravel())
        begins = np.append(np.ones(len(self.dyads), bool), forms)
        order = np.argsort(network.keys(dyads), kind="stable")
        # Within a dyad, an end comes right after its onset.
        ends, closing = np.full(len(order), np.inf), np.flatnonzero(~begins[order])
        ends[order[closing - 1]] = times[order[closing]]
        return type(self)(dyads[begins], times[begins], ends[begins])

    def at(self, step: int) -> Self:
        """The spells of the ties that are there at a step."""
        kept = (self.onsets <= step) & (step < self.ends)
        return type(self)(self.dyads[kept], self.onsets[kept], self.ends[kept])

    def aged(self, low: float, high: float) -> Self:
        """The part of each spell in which its age is at least `low` and under `high`."""
        ends = np.minimum(self.ends, self.onsets + np.ceil(high) - 1)
        return type(self)(
            self.dyads, np.minimum(self.onsets + max(np.ceil(low), 1) - 1, ends), ends
        )

    def totals(self, weights: np.ndarray, steps: range) -> np.ndarray:
        """For each step, the sum of the rows of `weights` over the ties that are there."""
        gains = np.zeros((len(steps) + 1, weights.shape[1]))
        for sign, times in (1, self.onsets), (-1, self.ends):
            places = (times - steps.start).clip(0, len(steps)).astype(int)
            for column, values in zip(gains.T, weights.T):
                column += sign * np.bincount(places, values, len(gains))
        return gains.cumsum(axis=0)[:-1]
