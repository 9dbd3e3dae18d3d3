"""What an executor and a checkpoint cost, in wall seconds, with two threads or two Dask workers.

python tests/benchmarks/clusters.py
"""

import tempfile
from functools import partial

import numpy as np
from distributed import Client, LocalCluster
from large_networks import FORMULA, network, simulate
from peers import print_header, print_row, timed

import ergm

SEEDED = {"progress": False, "rng": 1}


def jobs():
    for n in 1000, 30_000:
        graph = network(n, simulate(n))
        yield f"`fit`, {n:,} nodes", partial(ergm.fit, graph, FORMULA, **SEEDED)
    yield f"`gof`, {n:,} nodes", partial(ergm.fit(graph, FORMULA, **SEEDED).gof, **SEEDED)
    model, grid = ergm.TwoStarModel(2000, 0.1, 0.2), {"theta2": np.linspace(0.1, 0.7, 20)}
    yield (
        "`parameter_sweep`, 20 points, 2,000 nodes",
        partial(ergm.parameter_sweep, model, grid, **SEEDED),
    )


def main():
    print_header("Job", "Threads", "Dask", "With a checkpoint", "From that checkpoint")
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(**settings) as cluster, Client(cluster) as client:
        # Workers load the compiled code on first use.
        ergm.sample(ergm.TwoStarModel(9, 0, 0.1), 8, chains=8, executor=client, **SEEDED)
        ergm.fit(network(400, simulate(400)), FORMULA, executor=client, **SEEDED).gof(
            executor=client
        )
        for name, job in jobs():
            with tempfile.TemporaryDirectory() as folder:
                ways = {}, {"executor": client}, {"checkpoint": folder}, {"checkpoint": folder}
                print_row(name, *(timed(partial(job, **way))[1] for way in ways))


if __name__ == "__main__":
    main()
