"""Wall time of a default fit with its log-likelihood, on all cores, beside ergmx and R.

Errors are spreads over seeds: of the coefficients, as a root mean square in standard errors,
and of the log-likelihood. Times are medians. R runs once, for at most two minutes.

    python tests/benchmarks/fitting.py [--seeds 5] [--no-r] [ROW ...]
"""

import argparse
import json
from statistics import geometric_mean, median

import ergmx
import numpy as np
from peers import (
    REFERENCE,
    for_ergmx,
    print_header,
    print_row,
    r_vector,
    reference_network,
    run_r,
    timed,
)

import ergm

DIRECTED_GWESP = {
    "network": "faux.dixon.high",
    "formula": "edges + mutual + absdiff('grade') + nodematch('race') + gwesp(0.1, fixed=TRUE)",
    "constraints": None,
}


def ours(graph, case, seed):
    options = {"constraints": case["constraints"], "offsets": case.get("offset_coef")}
    return ergm.fit(graph, case["formula"], progress=False, rng=seed, **options)


def theirs(graph, kind, case, seed):
    options = {"constraints": case["constraints"], "offset_coef": case.get("offset_coef")}
    fit = ergmx.ergm(graph, case["formula"], seed=seed, **options, **kind)
    return [*dict(fit.coef).values(), fit.loglik]


def in_r(graph, case):
    offsets = f"offset.coef = {r_vector(case['offset_coef'])}," if "offset_coef" in case else ""
    out = run_r(
        graph,
        f"""out <- system.time(ergm(net ~ {case["formula"]}, {offsets}
          constraints = ~{case["constraints"] or "."}, control = control.ergm(seed = 1)))[[3]]""",
        limit=120,
    )
    return None if out is None else float(out[0, 0])


def errors(results, standard_errors):
    spread = np.std(results, axis=0, ddof=1)
    return float(np.sqrt(np.nanmean((spread[:-1] / standard_errors) ** 2))), float(spread[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--no-r", action="store_true")
    arguments = parser.parse_args()
    cases = [c for c in json.loads((REFERENCE / "fits.json").read_text()) if not c["exact"]]
    cases.append(DIRECTED_GWESP)
    print_header(
        "Network",
        "Model",
        "ergm",
        "ergmx",
        "R",
        "Over ergmx",
        "Over the faster",
        "Coefficient error",
        "Log-likelihood error",
    )
    ratios = []
    for case in [cases[row] for row in arguments.rows] or cases:
        graph = reference_network(case["network"])
        converted, kind = for_ergmx(graph)
        standard_errors = ours(graph, case, 0).standard_errors.to_numpy()
        mine, others, times = [], [], []
        for seed in range(1, arguments.seeds + 1):
            fit, seconds = timed(ours, graph, case, seed)
            result, other_seconds = timed(theirs, converted, kind, case, seed)
            mine.append([*fit.coefficients, fit.log_likelihood])
            others.append(result)
            times.append((seconds, other_seconds))
        seconds, other_seconds = map(median, zip(*times))
        r_seconds = None if arguments.no_r else in_r(graph, case)
        ratios.append((other_seconds / seconds, min(other_seconds, r_seconds or np.inf) / seconds))
        pairs = zip(errors(mine, standard_errors), errors(others, standard_errors))
        print_row(
            case["network"],
            f"`{case['formula']}`"
            + (f" under `{case['constraints']}`" if case["constraints"] else ""),
            seconds,
            other_seconds,
            r_seconds,
            *(f"{ratio:.1f}×" for ratio in ratios[-1]),
            *(f"{a:.3f} / {b:.3f}" for a, b in pairs),
        )
    print("\nGeometric means: {:.1f}× and {:.1f}×".format(*map(geometric_mean, zip(*ratios))))


if __name__ == "__main__":
    main()
