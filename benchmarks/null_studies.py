"""Simulates studies with no effect, and with a known one, and passes them through the product's own statistics.

It exits 1 unless every 95% interval covers at least 93% and false discoveries stay at or below 6%.
"""

import argparse
import importlib
import pkgutil
import sys

import nulls
from nulls.scoring import Result

PARTS = sorted({module.name for module in pkgutil.iter_modules(nulls.__path__)} - {"scoring", "warehouse"})


def line(result: Result) -> str:
    rates = (result.coverage, result.false_discoveries, result.power)
    shown = [f"{result.printed:.0%}", *(f"{rate.value:.1%}" if rate else "" for rate in rates)]
    return f"| {' | '.join([result.statistic, result.world, str(result.units), *shown])} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print("| Statistic | Kind of study | Units | Printed | Covers | False discoveries | Power |\n" + "|---" * 7 + "|")
    missed = []
    for part in arguments.parts:
        for result in importlib.import_module(f"nulls.{part}").simulate(arguments.studies, arguments.seed):
            print(line(result), flush=True)
            missed += result.misses()
    if missed:
        sys.exit("missed the target:\n" + "\n".join(missed))


if __name__ == "__main__":
    main()
