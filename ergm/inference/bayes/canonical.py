"""A model as fixed statistics, whose coefficients are a function of the free ones."""

from functools import cached_property

import attrs
import numpy as np

from ergm.inference.problem import Problem
from ergm.models.bound import BoundModel
from ergm.statistics.terms import Terms


@attrs.frozen(eq=False, slots=False)
class Canonical:
    """A term with an estimated decay becomes its histogram, with a weight for each count.

    The last bin is open. It starts at twice the largest observed count, and 10 more.
    """

    problem: Problem

    @cached_property
    def terms(self) -> Terms:
        """The fixed statistics."""
        specification = self.problem.specification
        if not specification.decays:
            return specification.terms
        statistics, network = list(specification.terms.statistics), specification.network
        for k, place in enumerate(specification.places):
            if curved := specification.decays.get(place.stop - 1):
                seen = np.trim_zeros(list(curved.distribution(network).values()), "b")
                statistics[k] = curved.histogram(
                    min(2 * len(seen) + 10, curved.largest_count(network))
                )
        return Terms(statistics, network)

    @cached_property
    def least(self) -> np.ndarray:
        """The lower bound of each free coefficient."""
        least = np.full(len(self.problem.values), -np.inf)
        for place, curved in self.problem.specification.decays.items():
            least[place] = curved.least_shape
        return least[self.problem.free]

    def parameters(self, points: np.ndarray) -> np.ndarray:
        """For each row of free coefficients, those of `terms`."""
        problem, specification = self.problem, self.problem.specification
        values = np.tile(problem.values, (len(points), 1))
        values[:, problem.free] = points
        if not specification.decays:
            return values
        columns = []
        for place, part in zip(specification.places, self.terms.parts):
            if curved := specification.decays.get(place.stop - 1):
                weights = [
                    curved.weights(shape, len(part.names)) for shape in values[:, place][:, 1]
                ]
                columns.append(values[:, place][:, :1] * np.array(weights))
            else:
                columns.append(values[:, place])
        return np.hstack(columns)

    def model(self, point: np.ndarray) -> BoundModel:
        """The model at these free coefficients."""
        return BoundModel(self.terms, self.problem.space, self.parameters(point[None])[0])
