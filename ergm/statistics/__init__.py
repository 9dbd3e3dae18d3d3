"""Statistics of networks, with statnet's definitions and names."""

from ergm.statistics.base import Statistic
from ergm.statistics.degrees import KStar
from ergm.statistics.edges import Density, Edges, MeanDeg
from ergm.statistics.triangles import Triangle

__all__ = ["Density", "Edges", "KStar", "MeanDeg", "Statistic", "Triangle"]
