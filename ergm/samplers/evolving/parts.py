"""A model of the next wave, taken apart by the network that each term looks at."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

from ergm.errors import InputError, listing
from ergm.models.base import ERGM
from ergm.network.network import Network
from ergm.statistics.base import Statistic
from ergm.statistics.terms import Terms, bind
from ergm.statistics.transitions import PRESENT, Rule, over_time


@attrs.frozen(eq=False)
class Part:
    """A statistic without its operator of time, and its coefficients.

    Attributes
    ----------
    rule
        The network that it looks at.
    names
        Its values, as it names them itself.
    place
        Where its coefficients lie among the model's.
    predictors
        What multiplies those in each step to come, with a column for each predictor of `lm`.
    """

    rule: Rule
    statistic: Statistic
    names: Sequence[str]
    place: slice
    predictors: np.ndarray

    def coefficients(self, parameters: np.ndarray, step: int) -> np.ndarray:
        """The coefficient of each value in a step, counted from 0."""
        row, table = self.predictors[step], parameters[self.place].reshape(len(self.names), -1)
        return (table[:, row != 0] * row[row != 0]).sum(axis=1)


@attrs.frozen(eq=False)
class Parts:
    """The parts of a model for so many steps, and the `network` of its nodes without a past."""

    parts: Sequence[Part]
    network: Network

    @classmethod
    def of(cls, model: ERGM, steps: int) -> Self:
        """Those of a model whose network has a past."""
        past, network, parts = model.network.past, attrs.evolve(model.network, past=None), []
        assert past is not None
        for statistic, place in zip(model.terms.statistics, model.terms.slices):
            rule, predictors = PRESENT, np.ones((1, 1))
            if operator := over_time(statistic):
                rule, statistic = operator.rule, operator.statistic
                rows = past.later(steps - 1) if operator.varies else past.variables
                table = np.column_stack([*operator.predictors(rows, past.fitted).values()])
                predictors = table[len(past.variables[".Time"]) - 1 :]
            try:
                names = bind(statistic, network).names
            except InputError:
                raise InputError(
                    f"{listing(model.terms.names[place], 2)} cannot be followed from step to step. "
                    "Put Form, Persist and the like outermost, as in Form(~Sum(...))."
                ) from None
            predictors = np.broadcast_to(predictors, (steps, predictors.shape[1]))
            parts.append(Part(rule, statistic, names, place, predictors))
        return cls(parts, network)

    def terms_on(self, network: Network) -> dict[Rule, Terms]:
        """The terms that look at each network, for nodes whose attributes may have changed."""
        found = {}
        for rule, parts in self._by_rule.items():
            found[rule] = terms = Terms([part.statistic for part in parts], network)
            for part, term in zip(parts, terms.parts):
                if term.names != part.names:
                    raise InputError(
                        f"The new attributes give the model {listing(term.names, 10)} in place of "
                        f"{listing(part.names, 10)}. Name the levels in the term, or give some "
                        "node each level from the start."
                    )
        return found

    def coefficients(self, parameters: np.ndarray, step: int) -> dict[Rule, np.ndarray]:
        """The coefficients of those terms in a step."""
        return {
            rule: np.concatenate([part.coefficients(parameters, step) for part in parts])
            for rule, parts in self._by_rule.items()
        }

    @property
    def is_steady(self) -> bool:
        """Whether all steps have the same coefficients."""
        return not any(np.ptp(part.predictors, axis=0).any() for part in self.parts)

    @property
    def _by_rule(self) -> dict[Rule, list[Part]]:
        groups = defaultdict(list)
        for part in self.parts:
            groups[part.rule].append(part)
        return groups
