"""Three models of how often the members of the karate club met, and how well two of them fit.

python examples/valued_ties.py [FOLDER]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import ergm

FORMULAS = {
    "Poisson": "sum + nodematch('club')",
    "Many zeros": "sum + nonzero + nodematch('club')",
    "And closure": "sum + nonzero + nodematch('club') + transitiveweights",
}

if __name__ == "__main__":
    output = Path(sys.argv[1] if len(sys.argv) > 1 else "figures")
    output.mkdir(parents=True, exist_ok=True)
    karate = ergm.datasets.karate_club(weighted=True)
    fits = {
        name: ergm.fit(karate, formula, response="weight", reference="Poisson", rng=1)
        for name, formula in FORMULAS.items()
    }
    print(ergm.compare(fits))

    figure = plt.figure(figsize=(11, 7), layout="constrained")
    for row, name in zip(figure.subfigures(2), ["Poisson", "And closure"]):
        row.suptitle(FORMULAS[name])
        ergm.plots.gof(fits[name].gof("strength + values + degree", rng=1), axes=row.subplots(1, 3))
    figure.savefig(output / "valued_ties.png")
