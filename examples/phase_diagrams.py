"""Mean-field phase diagrams of the two-star and edge-triangle models, checked by simulation.

python examples/phase_diagrams.py [FOLDER]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import ergm

N = 60


def two_star(theta1, theta2):
    return ergm.TwoStarModel(N, theta1, theta2)


def edge_triangle(edges, triangle):
    return ergm.GeneralModel(N, "edges + triangle", [edges, triangle])


def show(make, point, cut, axes, **ranges):
    """The diagram, and simulated densities along the line through `point` at the values `cut`."""
    diagram = ergm.phase_diagram(make(*point), **ranges)
    ergm.plots.phase_diagram(diagram, ax=axes[0])
    row = np.abs(diagram.y - point[1]).argmin()
    axes[1].plot(diagram.x, diagram.density[row], label="Mean field")
    for k, x in enumerate(cut):
        draws = ergm.sample(make(x, diagram.y[row]), 10, keep="statistics", rng=k)
        axes[1].plot([x] * 10, draws.densities, "k.", label="" if k else f"Draws, n = {N}")
    axes[1].set(xlabel=diagram.x_name, ylabel="Density")
    axes[1].set_title(f"{diagram.y_name} = {diagram.y[row]:.3g}")
    axes[1].legend()
    print(diagram)


if __name__ == "__main__":
    output = Path(sys.argv[1] if len(sys.argv) > 1 else "figures")
    output.mkdir(parents=True, exist_ok=True)
    figure, axes = plt.subplots(2, 2, figsize=(13, 9), layout="constrained")
    show(two_star, (0.2, 0.7), np.linspace(-0.9, 0.9, 13), axes[:, 0], x_range=(-1, 1))
    show(edge_triangle, (-2.5, 0.1), np.linspace(-3.5, 0.5, 13), axes[:, 1], x_range=(-4, 1))
    figure.savefig(output / "phase_diagrams.png")
