"""Standard errors for the MPLE that allow for dependence (Schmid and Hunter, 2023)."""

import attrs
import numpy as np

from ergm.diagnostics.degeneracy import advice
from ergm.errors import ConvergenceError, DegeneracyError
from ergm.inference.problem import Estimate
from ergm.models.design import design_of
from ergm.network.compact import CompactGraph
from ergm.runtime import threads
from ergm.runtime.resources import Resources
from ergm.samplers.sample import sample

_DRAWS = 400


def with_sandwich(estimate: Estimate, resources: Resources) -> Estimate:
    """Replace the covariance by the Godambe matrix, from the scores of simulated networks."""
    problem = estimate.problem
    model, network = problem.model, problem.space.network
    try:
        draws = sample(model, _DRAWS, **resources.quiet().options)
    except ConvergenceError as error:
        raise DegeneracyError(
            "Sandwich standard errors need draws from the model at the MPLE, and chains do not "
            f"agree there. {advice(model)} Or use method='mle'."
        ) from error
    alone = attrs.evolve(resources.quiet(), workers=1)

    def score(graph: CompactGraph) -> np.ndarray:
        seen = graph.taken(~network.among(graph.edges(), network.missing))
        design = design_of(model.terms, problem.observation.observed, seen, alone)
        resources.progress.advance()
        return design.objective(model).score()

    resources.progress.stage("Simulating for the standard errors", _DRAWS)
    scores = threads.run_each(score, draws.compact_graphs, resources.workers)
    steps = np.array(scores) @ estimate.covariance
    return attrs.evolve(
        estimate,
        method=f"{estimate.method}, with sandwich standard errors",
        covariance=np.atleast_2d(np.cov(steps.T)),
        naive=False,
    )
