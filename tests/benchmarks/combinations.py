"""Thousands of random combinations of features against brute force: the long form of a test.

python tests/benchmarks/combinations.py --cases 2000 [--valued | --series | --several | --listed]
"""

import argparse
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

from hypothesis import HealthCheck, Phase, assume, given, seed, settings

sys.path.insert(0, str(Path(__file__).parents[1]))
sys.path.insert(0, str(Path(__file__).parents[1] / "combinations"))

from comparisons import compare_draws, compare_fit
from tiny_models import cases
from tiny_series import compare_series_fit, compare_transitions, series_cases
from tiny_several import cases as several_cases
from tiny_valued_models import compare_valued_draws, compare_valued_fit, valued_cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--valued", action="store_true")
    parser.add_argument("--series", action="store_true")
    parser.add_argument("--several", action="store_true", help="many networks, and layers")
    parser.add_argument("--listed", action="store_true", help="the same, with lists of all graphs")
    options, outcomes = parser.parse_args(), Counter()
    seen, comparisons = set(), (compare_draws, compare_fit)
    strategy = valued_cases if options.valued else series_cases if options.series else cases
    if options.several or options.listed:
        strategy = partial(several_cases, options.listed)
    if options.valued:
        comparisons = compare_valued_draws, compare_valued_fit
    if options.series:
        comparisons = compare_transitions, compare_series_fit

    @seed(options.seed)
    @settings(
        max_examples=options.cases,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy())
    def compare(case):
        assume(repr(case) not in seen)
        seen.add(repr(case))
        for comparison in comparisons:
            start = time.perf_counter()
            try:
                outcomes[comparison(case)] += 1
            except Exception as error:
                outcomes["WRONG"] += 1
                cause = " ".join(f"{error!r} {error.__context__ or ''}".split())[:400]
                print(f"WRONG {comparison.__name__}: {case!r}\n    {cause}", flush=True)
            if (seconds := time.perf_counter() - start) > 20:
                print(f"SLOW {comparison.__name__}, {seconds:.0f} s: {case!r}", flush=True)
        if len(seen) % 50 == 0:
            print(len(seen), dict(outcomes), flush=True)

    compare()
    print(dict(outcomes))
    sys.exit(outcomes["WRONG"] > 0)


if __name__ == "__main__":
    main()
