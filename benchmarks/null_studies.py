"""Simulates studies with no effect, and with a known one, and passes them through the product's own statistics.

Each result goes to the standard error as it comes, and a summary to the standard output.
It exits 1 unless every 95% interval covers at least 93% and false discoveries stay at or below 6%.
"""

import argparse
import importlib
import pkgutil
import re
import sys

import nulls
from nulls.scoring import Result

PARTS = sorted({module.name for module in pkgutil.iter_modules(nulls.__path__)} - {"scoring", "warehouse"})
SIZES = {"Covers: 3 units": (1, 3), "5": (4, 5), "15": (6, 15), "More": (16, sys.maxsize)}


def line(result: Result) -> str:
    rates = (result.coverage, result.false_discoveries, result.power)
    shown = [f"{result.printed:.0%}", *(f"{rate.value:.1%}" if rate else "" for rate in rates)]
    return f"| {' | '.join([result.statistic, result.world, str(result.units), *shown])} |"


def summary(name: str, results: list[Result]) -> str:
    """The worst over every kind of study. A dash stands where the product gives no interval."""
    cells = []
    for least, most in SIZES.values():
        own = [result for result in results if least <= result.units <= most]
        covers = [result.coverage.value for result in own if result.coverage]
        cells.append(f"{min(covers):.1%}" if covers else "–" * any(not result.printed for result in own))
    false = [result.false_discoveries.value for result in results if result.false_discoveries]
    return f"| {' | '.join([name, *cells, f'{max(false):.1%}' if false else ''])} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    by_name: dict[str, list[Result]] = {}
    print("| Statistic | Kind of study | Units | Printed | Covers | False discoveries | Power |", file=sys.stderr)
    for part in arguments.parts:
        for result in importlib.import_module(f"nulls.{part}").simulate(arguments.studies, arguments.seed):
            print(line(result), file=sys.stderr)
            by_name.setdefault(re.split("[,:]", result.statistic)[0], []).append(result)
    print(f"| Statistic | {' | '.join(SIZES)} | False discoveries |\n" + "|---" * (len(SIZES) + 2) + "|")
    print("\n".join(summary(name, results) for name, results in by_name.items()))
    if missed := [miss for results in by_name.values() for result in results for miss in result.misses()]:
        sys.exit("missed the target:\n" + "\n".join(missed))


if __name__ == "__main__":
    main()
