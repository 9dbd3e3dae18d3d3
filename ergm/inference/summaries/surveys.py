"""Fits to an egocentric survey (Krivitsky and Morris, 2017).

Copies of the egos make up a population, and the survey gives the targets for it.
"""

import math
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, whole_number
from ergm.inference.problem import Estimate, Problem
from ergm.inference.summaries.targets import Solver, Targets
from ergm.models.specification import Specification
from ergm.network.columns import Column, known_values
from ergm.network.egos import EgoSample
from ergm.network.network import Network
from ergm.numerics import joint_codes
from ergm.reporting.tables import Row
from ergm.runtime import memory
from ergm.runtime.resources import Resources
from ergm.samplers.annealing import read_targets
from ergm.statistics import Edges, Offset
from ergm.statistics.coefficients import Renamed
from ergm.statistics.edges import Density, MeanDeg
from ergm.statistics.egocentric import Contributions, bare, needs_alter_ties
from ergm.statistics.inputs import attributes_read
from ergm.statistics.operators import GivenOffset, expand
from ergm.statistics.vocabulary import as_statistics

# A larger population than this, in all and for each ego, only costs time.
_ENOUGH_NODES, _ENOUGH_COPIES = 1000, 3
_ADJUSTMENT = "offset(netsize.adj)"


@attrs.frozen(eq=False, slots=False)
class Survey(Targets):
    """Targets that were estimated from a sample of egos.

    Attributes
    ----------
    covariance
        That of the targets, over samples.
    egos, effective_egos, population
        The size of the sample, what its weights leave of that, and the size of the population.
    degrees
        The weighted share of the egos that has each degree.
    """

    where = "in the survey"

    covariance: np.ndarray
    egos: int
    effective_egos: float
    population: int
    degrees: np.ndarray

    @property
    def imprecision(self) -> float:
        return math.sqrt(max(self.space.network.n / self.effective_egos, 1))

    def rows(self) -> list[Row]:
        survey = f"{self.egos:,} egos, of a population of {self.population:,}"
        return [("Survey", survey), *super().rows()]

    def resized(self, problem: Problem) -> Problem:
        # The adjustment is then for the other network's size.
        if problem.specification.names[-1] != _ADJUSTMENT:
            return problem
        values = problem.values.copy()
        values[-1] = math.log(self.population / problem.space.network.n)
        return attrs.evolve(problem, values=values)

    def solve(self, solver: Solver, problem: Problem, resources: Resources) -> Estimate:
        estimate = super().solve(solver, problem, resources)
        free, inverse = estimate.problem.free, estimate.covariance
        covariance = inverse @ self.covariance[np.ix_(free, free)] @ inverse
        if self.egos <= self.population:
            # The population's network is itself a draw from the model. In a census, only that is.
            covariance += inverse * self.space.network.n / self.population
        method = f"{estimate.method}, on a survey"
        return attrs.evolve(estimate, method=method, covariance=covariance, log_likelihood=None)


def survey_problem(
    sample: EgoSample, statistics: Any, constraints: Any, offsets: Any, population: Any
) -> Problem:
    """The problem of fitting these statistics to a survey."""
    if population is None:
        raise InputError(
            "The coefficients depend on the size of the population that the egos come from. Pass "
            "it as population=, or pass population=1 for coefficients per head."
        )
    population, egos = (
        whole_number(population, "population", 1),
        Network(range(len(sample)), attributes=sample.egos),
    )
    statistics = expand(as_statistics(statistics), egos)
    read = attributes_read(statistics, sample.egos)
    for name in read:
        known_values(
            attrs.evolve(egos, labels=range(1, len(sample) + 1)),
            Column(str(name), sample.egos[name]),
            None,
        )
    size = _size(sample, population, statistics)
    copies = _copies(sample, size, read)
    owners = np.repeat(np.arange(len(sample)), copies).tolist()
    attributes = {name: [column[k] for k in owners] for name, column in sample.egos.items()}
    network = Network(range(len(owners)), attributes=attributes)
    if network.n != population:
        # That keeps the mean degree (Krivitsky, Handcock and Morris, 2011).
        adjustment = Renamed(Edges(), (("edges", _ADJUSTMENT),))
        statistics += (GivenOffset(adjustment, [math.log(population / network.n)]),)
    problem = Problem.of(specification := Specification(network, statistics, constraints), offsets)
    read_targets(np.zeros((~problem.offsets).sum()), specification, problem.offsets)
    if specification.space.has_one_size or specification.space.lower is not None:
        raise InputError(
            "A survey fixes no ties, so constraints may only forbid them. Drop the others."
        )
    contributions = Contributions(sample, network, np.cumsum(copies) - copies)
    parts = np.zeros((len(sample), len(problem.values)))
    for statistic, place in zip(specification.statistics, specification.places):
        if not isinstance(statistic, Offset):
            parts[:, place] = network.n * contributions.to(statistic)
    weights, count = sample.weights, len(sample)
    means = weights @ parts
    pulls = weights[:, None] * (parts - means)
    if count <= population:  # An ego who was sure to be asked adds no error of sampling.
        pulls *= np.sqrt((1 - 1 / (population * weights)).clip(0))[:, None]
    degrees = np.bincount(np.bincount(sample.owners, minlength=count), weights)
    survey = Survey(
        problem.space,
        np.where(problem.offsets, np.nan, means.round(9)),
        pulls.T @ pulls * count / (count - 1),
        count,
        float(1 / (weights @ weights)),
        population,
        degrees,
    )
    notes = (
        f"The coefficients are for a population of {population:,}. {_ADJUSTMENT} carries them to "
        f"the {network.n:,} nodes of the model.",
    )
    return attrs.evolve(problem, observation=survey, notes=notes * (network.n != population))


def _size(sample: EgoSample, population: int, statistics: tuple[Any, ...]) -> int:
    """The nodes to simulate: all of the population, unless fewer will do or more are needed."""
    count = len(sample)
    # Even an ego of little weight should stand for about one node.
    least = round(min(1 / sample.weights.min(), 20 * count))
    enough = count * max(_ENOUGH_COPIES, math.ceil(max(_ENOUGH_NODES, least) / count))
    # Closed triads do not scale with the number of nodes as ties do.
    if any(
        needs_alter_ties(each) or isinstance(bare(each), Density | MeanDeg) for each in statistics
    ):
        if population < count:
            raise InputError(
                "Terms on triangles, density and meandeg have no coefficients per head. Pass the "
                f"real population, which is at least the {count:,} egos."
            )
        memory.require(300.0 * population, f"A population of {population:,}", "Pass a smaller one.")
        return population
    return population if least <= population <= enough else enough


def _copies(sample: EgoSample, size: int, read: list[Any]) -> np.ndarray:
    """For how many nodes each ego stands: at least one, and so that each kind has its share."""
    columns = [np.unique([*map(str, sample.egos[name])], return_inverse=True)[1] for name in read]
    # Attributes of few levels come first, since rounding keeps their shares best.
    order = np.lexsort([joint_codes([], len(sample)), *sorted(columns, key=lambda x: -x.max())])
    wanted = size * sample.weights
    while (few := wanted < 1 - 1e-9).any():
        rest = wanted > 1
        wanted = np.where(
            rest,
            1
            + (wanted - 1)
            * max(1 - (1 - wanted[few]).sum() / max((wanted[rest] - 1).sum(), 1e-9), 0),
            1.0,
        )
    copies = np.empty(len(sample), int)
    copies[order] = np.diff(np.floor(np.cumsum(wanted[order]) + 0.5 + 1e-9), prepend=0)
    return copies
