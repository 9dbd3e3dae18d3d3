"""Which kind of data the arguments of a fit describe."""

from typing import Any

import attrs

from ergm.errors import InputError
from ergm.inference.problem import Problem
from ergm.models.pooling import specification_for
from ergm.network.convert import several
from ergm.runtime.imports import is_a
from ergm.statistics.response import Response
from ergm.statistics.transitions import is_temporal
from ergm.statistics.vocabulary import as_statistics
lazy from ergm.inference.summaries.equilibrium import equilibrium_problem
lazy from ergm.inference.summaries.surveys import survey_problem
lazy from ergm.inference.summaries.targets import Targets
lazy from ergm.samplers.annealing import read_targets, without_gaps


@attrs.frozen
class Summaries:
    """The arguments of `ergm.fit` that stand in for a network."""

    targets: Any
    duration: Any
    population: Any

    def problem(
        self, graph: Any, statistics: Any, constraints: Any, offsets: Any, ties: Response
    ) -> Problem:
        """What there is to estimate, and from which data."""
        targets, duration = self.targets, self.duration
        if is_a(graph, "ergm.network.egos", "EgoSample"):
            if targets is not None or duration is not None or ties.name:
                raise InputError(
                    "A survey takes no targets, duration or response. For a process, fit the "
                    "survey, and pass fit.targets with the nodes of fit.simulate().graph()."
                )
            return survey_problem(graph, statistics, constraints, offsets, self.population)
        if self.population is not None:
            raise InputError("population belongs to an ergm.EgoSample. Leave it out.")
        if duration is not None or (targets is not None and is_temporal(as_statistics(statistics))):
            if several(graph):
                raise InputError("A process in equilibrium is fitted on one network, not a list.")
            network = ties.read(graph)
            return equilibrium_problem(network, statistics, constraints, offsets, targets, duration)
        specification = specification_for(graph, statistics, constraints, ties)
        if targets is None:
            return Problem.of(specification, offsets)
        problem = Problem.of(specification := without_gaps(specification), offsets)
        values = read_targets(targets, specification, problem.offsets)
        return attrs.evolve(problem, observation=Targets(problem.space, values))
