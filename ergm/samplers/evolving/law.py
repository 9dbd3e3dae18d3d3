"""The law of a step, whatever the wave before, and the ways to propose its changes."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import attrs
import numpy as np

from ergm.models.bound import BoundModel
from ergm.models.dyad_classes import DyadClasses
from ergm.network.space import SampleSpace
from ergm.samplers.evolving.favoured import favoured_dyads
from ergm.samplers.toggling.proposals import Among, Births, TieNoTie, chances_of, proposals_for
from ergm.statistics.terms import Terms, Zeros
from ergm.statistics.transitions import PRESENT, Rule

#: The rate of a kind of change that only a chain can draw.
BY_CHAIN = -1.0

_MOST_CLASSES = 1000
# Thinning pays while it tries at most so many dyads for each that changes.
_MOST_TRIES = 25


@attrs.frozen(eq=False, slots=False)
class Law:
    """Terms and coefficients for each network that the model looks at."""

    terms: Mapping[Rule, Terms]
    coefficients: Mapping[Rule, np.ndarray]
    space: SampleSpace
    births: Sequence[Births] = ()
    favoured: Sequence[np.ndarray] = ()

    @classmethod
    def of(
        cls,
        terms: Mapping[Rule, Terms],
        coefficients: Mapping[Rule, np.ndarray],
        space: SampleSpace,
        favoured: Sequence[np.ndarray] | None = None,
    ) -> Law:
        """The law with the proposals that suit it. Its `favoured_dyads` may be known."""
        if PRESENT not in terms and not space.dyad_independent:  # Its graph has the degrees.
            terms = {**terms, PRESENT: Terms([Zeros(["bounds"])], space.network)}
        law = cls(terms, {rule: coefficients.get(rule, np.zeros(1)) for rule in terms}, space)
        model = law._model_of_changes(forming=True)
        proposals = proposals_for(model) if len(model.terms) else [TieNoTie()]
        favoured = favoured_dyads(model) if favoured is None else favoured
        births = [each.bind(model) for each in [*proposals, *map(Among, favoured)]]
        return attrs.evolve(law, births=births, favoured=favoured)

    def at(self, coefficients: Mapping[Rule, np.ndarray]) -> Law:
        """The same with other coefficients. Its proposals are still valid."""
        return attrs.evolve(self, coefficients={**self.coefficients, **coefficients})

    @property
    def by_chain(self) -> list[bool]:
        """Whether dissolution needs a chain, and whether formation does."""
        return [rate == BY_CHAIN for rate in self.rates]

    @cached_property
    def rates(self) -> tuple[float, float]:
        """The `dissolution_rate` and `formation_rate` of `kernel.Transition`."""
        return self._rate(forming=False), self._rate(forming=True)

    def _model_of_changes(self, forming: bool) -> BoundModel:
        """The terms that bear on whether a tie forms, or else on whether it ends."""
        effects = {rule: rule[0][1] if forming else rule[1][0] - rule[1][1] for rule in self.terms}
        chosen = [
            (self.terms[rule], sign * self.coefficients[rule])
            for rule, sign in effects.items()
            if sign
        ]
        statistics = [each for terms, _ in chosen for each in terms.statistics]
        joint = Terms(
            statistics, self.space.network, [x for terms, _ in chosen for x in terms.parts]
        )
        return BoundModel(
            joint, self.space, np.concatenate([[], *(values for _, values in chosen)])
        )

    def _rate(self, forming: bool) -> float:
        """A rate at which each dyad comes up at least as often as its hazard of a change asks."""
        model = self._model_of_changes(forming)
        if not (len(model.terms) and model.dyad_independent) or (forming and len(self.births) > 1):
            return BY_CHAIN
        classes = DyadClasses.of(model.terms, self.space)
        if len(classes.sizes) > _MOST_CLASSES or not len(classes.pairs):
            return BY_CHAIN
        hazards = np.logaddexp(0, classes.log_odds(examples := classes.examples(), model))
        if not forming:
            # The ties may all be of the most lasting kind.
            is_even = hazards.max() <= _MOST_TRIES * hazards.min(where=hazards > 0, initial=1.0)
            return float(hazards.max()) if is_even else BY_CHAIN
        rate = float((hazards / chances_of(self.births[0], self.space.network, examples)).max())
        is_even = rate <= _MOST_TRIES * (hazards.clip(max=1) @ classes.dyad_counts + 1)
        return rate if is_even else BY_CHAIN
