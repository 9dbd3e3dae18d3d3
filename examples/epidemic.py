"""An infection that spreads along partnerships, while those form and end.

python examples/epidemic.py [FOLDER]
"""

import sys
from pathlib import Path

import networkx as nx
import numpy as np

import ergm

PEOPLE, TRANSMISSION, RECOVERY = 2000, 0.25, 0.015
PARTNERSHIPS = "Form(~edges + nodematch('area')) + Persist(~edges)"


def spread(state):
    """Pass the infection along each tie by chance, and let some people recover."""
    ill = state.nodes["ill"].to_numpy() == 1
    at_risk = state.ties[ill[state.ties].sum(axis=1) == 1]
    ill[at_risk[state.rng.random(len(at_risk)) < TRANSMISSION]] = True
    ill &= state.rng.random(PEOPLE) > RECOVERY
    state.nodes["ill"] = ill.astype(int)
    return {"share ill": ill.mean()}


if __name__ == "__main__":
    output = Path(sys.argv[1] if len(sys.argv) > 1 else "figures")
    output.mkdir(parents=True, exist_ok=True)
    town = nx.Graph()
    town.add_nodes_from((k, {"area": k % 4, "ill": int(k < 40)}) for k in range(PEOPLE))

    # 700 partnerships, 500 of them within an area, that last 20 steps on average.
    fit = ergm.fit(town, PARTNERSHIPS, targets=[700, 500], duration=20, rng=1)
    print(fit.coefficients.round(3).to_string())

    start = ergm.evolve(fit.model, 1, rng=1).graph()
    for caution in 0.0, -0.7:
        # With caution, each ill partner halves the odds that a tie forms.
        model = ergm.TemporalModel(
            start,
            f"{PARTNERSHIPS} + Form(~nodecov('ill'))",
            [*fit.coefficients, caution],
            ages="age",
        )
        runs = ergm.evolve(model, 150, 2, monitor="edges + mean.age", update=spread, rng=1)
        last = np.mean(runs.statistics["share ill"][:, 150])
        print(f"With a coefficient of {caution} for being ill, {last:.0%} are ill after 150 steps.")
    ergm.plots.evolution(runs)[0].figure.savefig(output / "epidemic.png")
