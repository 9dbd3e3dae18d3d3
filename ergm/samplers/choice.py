"""Which sampler serves a model."""

from ergm.errors import InputError
from ergm.models.base import ERGM
from ergm.samplers.auxiliary.gibbs import AuxiliaryGibbs
from ergm.samplers.base import Sampler
from ergm.samplers.independent import Independent
from ergm.samplers.phases.tempering import Tempering
from ergm.samplers.toggling.metropolis import Metropolis


def choose_sampler(model: ERGM, given: Sampler | None = None) -> Sampler:
    """The best sampler for `model`, or `given` if it can serve."""
    if given is None:
        special = AuxiliaryGibbs(), Independent(), Tempering()
        able = (
            each for each in special if not _objection(each, model) and each.knows_phases(model)
        )
        return next(able, Metropolis())
    if not isinstance(given, Sampler):
        raise InputError(
            f"sampler must be an instance of ergm.Sampler, such as ergm.Glauber(), not {given!r}."
        )
    if objection := _objection(given, model):
        raise InputError(
            f"{type(given).__name__} cannot sample this model: {objection}. "
            f"{type(choose_sampler(model)).__name__} can, and is used when no sampler is given."
        )
    return given


def _objection(sampler: Sampler, model: ERGM) -> str | None:
    # An override need not think of valued ties.
    return Sampler.objection(sampler, model) or sampler.objection(model)
