"""Exponential random graph models.

Three verbs, `summary`, `sample` and `fit`, over statistics, models and samplers.
"""

lazy import ergm.constraints as constraints
lazy import ergm.datasets as datasets
lazy import ergm.plots as plots
lazy import ergm.proposals as proposals
lazy import ergm.statistics as statistics
lazy from ergm.errors import (
    ConvergenceError,
    DegeneracyError,
    ErgmError,
    ErgmWarning,
    InputError,
    NoEstimateError,
    TimeLimitError,
    TooLargeError,
)
lazy from ergm.inference.bayes.posterior import Posterior
lazy from ergm.inference.bayes.prior import NormalPrior
lazy from ergm.inference.estimation import fit
lazy from ergm.inference.partition import log_partition
lazy from ergm.inference.results.comparison import compare
lazy from ergm.inference.results.fit import Fit
lazy from ergm.inference.two_star.moments import two_star_moments
lazy from ergm.loading import load
lazy from ergm.models.base import ERGM
lazy from ergm.models.general import GeneralModel
lazy from ergm.models.mean_field import MeanField
lazy from ergm.models.phase_diagram import PhaseDiagram, phase_diagram
lazy from ergm.models.temporal import TemporalModel
lazy from ergm.models.two_star.model import TwoStarModel
lazy from ergm.network.egos import EgoSample
lazy from ergm.network.layers import Layers, read_layers
lazy from ergm.network.series import NetSeries, read_series
lazy from ergm.plots.report import report
lazy from ergm.reading.groups import read_networks
lazy from ergm.reading.networks import read_network
lazy from ergm.samplers.annealing import anneal
lazy from ergm.samplers.auxiliary.gibbs import AuxiliaryGibbs
lazy from ergm.samplers.base import Chain, Sampler
lazy from ergm.samplers.draws import Draws
lazy from ergm.samplers.enumeration import ExactEnumeration
lazy from ergm.samplers.evolving.evolution import Evolution
lazy from ergm.samplers.evolving.evolve import evolve
lazy from ergm.samplers.independent import Independent
lazy from ergm.samplers.parameter_sweep import ParameterSweep, parameter_sweep
lazy from ergm.samplers.perfect import Perfect
lazy from ergm.samplers.phases.tempering import Tempering
lazy from ergm.samplers.sample import sample
lazy from ergm.samplers.toggling.glauber import Glauber
lazy from ergm.samplers.toggling.metropolis import Metropolis
lazy from ergm.statistics.base import Statistic
lazy from ergm.statistics.checking import check_statistic
lazy from ergm.statistics.summary import summary
lazy from ergm.statistics.valued import ValuedStatistic

__version__ = "0.3.0"
__all__ = [name for name in dir() if name[0] != "_"]
