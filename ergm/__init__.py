"""Exponential random graph models.

Three verbs, `summary`, `sample` and `fit`, over statistics, models and samplers.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ergm.api import *  # noqa: F403

__version__ = "0.1.0"

# The module that defines each public name. Importing on first use keeps start-up short.
_HOMES = {
    "errors": [
        "ConvergenceError",
        "DegeneracyError",
        "ErgmError",
        "ErgmWarning",
        "InputError",
        "NoEstimateError",
        "TooLargeError",
    ],
    "inference.estimation": ["fit"],
    "inference.fit": ["Fit"],
    "inference.partition": ["log_partition"],
    "models.base": ["ERGM"],
    "models.general": ["GeneralModel"],
    "models.two_star.model": ["TwoStarModel"],
    "samplers.auxiliary_gibbs": ["AuxiliaryGibbs"],
    "samplers.base": ["Chain", "Sampler"],
    "samplers.draws": ["Draws"],
    "samplers.enumeration": ["ExactEnumeration"],
    "samplers.glauber": ["Glauber"],
    "samplers.independent": ["Independent"],
    "samplers.metropolis": ["Metropolis"],
    "samplers.sample": ["sample"],
    "statistics.base": ["Statistic"],
    "statistics.summary": ["summary"],
    "statistics.checking": ["check_statistic"],
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name in _HOME_OF:
        return getattr(importlib.import_module(f"ergm.{_HOME_OF[name]}"), name)
    if name in ("constraints", "plots", "samplers", "statistics"):
        return importlib.import_module(f"ergm.{name}")
    raise AttributeError(f"module 'ergm' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
