"""The equations that a process in equilibrium must meet, one for each free coefficient."""

from typing import Self

import attrs
import numpy as np

from ergm.errors import InputError, NoEstimateError, listing
from ergm.inference.problem import Problem
from ergm.models.bound import BoundModel
from ergm.network.space import SampleSpace
from ergm.samplers.evolving.parts import Parts
from ergm.statistics.edges import Edges
from ergm.statistics.terms import Terms
from ergm.statistics.transitions import INTERSECTION, UNION, over_time

_DYADS_TRIED = 500


@attrs.frozen(eq=False)
class Moments:
    """The model's statistics without their operators, and what is asked of them.

    Attributes
    ----------
    forms, keeps
        What a tie adds to the network that each statistic looks at, if it is new and if it is old.
    signs
        The factor by which an operator multiplies each.
    forming, lasting
        The free coefficients that have one of the `means`, and one of the `durations`.
    """

    parts: Parts
    terms: Terms
    space: SampleSpace
    forms: np.ndarray
    keeps: np.ndarray
    signs: np.ndarray
    forming: np.ndarray
    lasting: np.ndarray
    means: np.ndarray
    durations: np.ndarray

    @classmethod
    def of(cls, problem: Problem, means: np.ndarray, durations: np.ndarray) -> Self:
        """Those of a problem on a network that has a past."""
        parts = Parts.of(problem.model, 1)
        for statistic, part in zip(problem.specification.statistics, parts.parts):
            is_varying = (operator := over_time(statistic)) is not None and operator.varies
            if is_varying or (
                part.rule not in (UNION, INTERSECTION) and problem.free[part.place].any()
            ):
                raise InputError(
                    f"{problem.specification.names[part.place.start]} cannot be fitted to an "
                    "equilibrium. Put each term in Form, Persist or Diss, without lm; any other "
                    "must be an offset."
                )
        terms = Terms([part.statistic for part in parts.parts], parts.network)
        rows = [
            (x.rule[0][1], x.rule[1][1] - x.rule[1][0], x.predictors[0, 0]) for x in parts.parts
        ]
        forms, keeps, signs = np.repeat(rows, [len(x.names) for x in parts.parts], axis=0).T
        space = attrs.evolve(problem.space, network=parts.network)
        free = problem.free & (forms != 0), problem.free & (forms == 0)
        return cls(parts, terms, space, forms, keeps, signs, *free, means, durations)

    @property
    def free(self) -> np.ndarray:
        """The coefficients to estimate."""
        return self.forming | self.lasting

    @property
    def known(self) -> np.ndarray:
        """The coefficient that the first guess has right, if all ties end alike."""
        pairs = zip(self.terms.statistics, self.terms.slices)
        own = [statistic for statistic, place in pairs if self.keeps[place].any()]
        return self.lasting & (own == [Edges()] and self.space.dyad_independent)

    def log_odds(self, rows: np.ndarray, values: np.ndarray) -> list[np.ndarray]:
        """For rows of changes, the log-odds that a tie forms, and that it persists."""
        model = BoundModel(self.terms, self.space, values * self.signs)
        return [model.log_odds(rows * effects) for effects in (self.forms, self.keeps)]

    def residuals(self, held: np.ndarray, lost: np.ndarray) -> np.ndarray:
        """How far the mean statistics and their mean losses in a step are from the aims."""
        lasting, found = self.lasting, held - self.means
        ending = (held - self.terms.evaluate(self.space.fixed_edges))[lasting]
        found[lasting] = np.log(
            lost[lasting].clip(1e-12) / ending.clip(1e-12) * self.durations[lasting]
        )
        return found[self.free]

    def first_guess(self, problem: Problem, edges: np.ndarray) -> Problem:
        """From the shortcut's coefficients, as if all the ties of a typical graph lasted alike."""
        rows, values = self.some_changes(edges), problem.values.copy()
        unseen = ~rows.any(axis=0) & ~self.terms.independent_columns
        if (wrong := self.lasting & ((rows < 0).any(axis=0) | unseen)).any():
            raise NoEstimateError(
                f"{listing(np.array(self.terms.names)[wrong].tolist())} has no duration, since it "
                "does not count ties or groups of them that these networks have. Leave it out of "
                "Persist, or make it an offset."
            )
        if self.lasting.any():
            odds = np.log(self.durations[self.lasting] - 1).mean() - self.log_odds(rows, values)[1]
            self._add(values, rows, odds, self.lasting)
        self._add(values, rows, -np.logaddexp(0, self.log_odds(rows, values)[1]), self.forming)
        return attrs.evolve(problem, values=values)

    def some_changes(self, edges: np.ndarray) -> np.ndarray:
        """The changes of some of a graph's ties, and of some other dyads."""
        rng, space = np.random.default_rng(0), self.space
        others = space.random_dyads(min(1.0, _DYADS_TRIED / space.free_count), rng)
        ties = rng.permutation(edges[space.is_free(edges)])[: 4 * _DYADS_TRIED]
        return self.terms.change_statistics(edges, np.concatenate([ties, others]))

    def _add(
        self, values: np.ndarray, rows: np.ndarray, shifts: np.ndarray, columns: np.ndarray
    ) -> None:
        """Move some coefficients so that the log-odds of the rows move by about the `shifts`."""
        known = np.isfinite(shifts)
        found = np.linalg.lstsq(rows[known][:, columns], shifts[known])[0]
        values[columns] += found * self.signs[columns]


def covariance_of(jacobian: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """That of the estimate, were the aims measured on one network and on as many ended ties."""
    return np.linalg.solve(jacobian, np.linalg.solve(jacobian, spread).T)


def no_process(moments: Moments, misses: np.ndarray) -> NoEstimateError:
    """The error for aims that stay missed by so many standard deviations."""
    names = np.array(moments.terms.names)[moments.free][np.abs(misses) >= np.abs(misses).max() / 3]
    return NoEstimateError(
        f"No process meets these targets and durations together: it misses "
        f"{listing(names.tolist())}. Ties may end faster than they can form, or one duration may "
        "contradict another. Use shorter steps, and so longer durations, or fewer terms."
    )
