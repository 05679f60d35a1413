"""Taking times, and printing them as Markdown tables."""

import sys
import time
from collections.abc import Callable
from statistics import median

REPEATS, PATIENCE_SECONDS = 21, 3
Figures = dict[str, float]


def median_ms(call: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < REPEATS and sum(times) < PATIENCE_SECONDS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return median(times) * 1000


def progress(what: str, *figures: float) -> None:
    print(what, *map(_spelled, figures), sep="  ", file=sys.stderr, flush=True)


def print_table(corner: str, columns: dict[str, Figures]) -> None:
    print(f"\n| {corner} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for name in dict.fromkeys(name for figures in columns.values() for name in figures):
        cells = (_spelled(figures[name]) if name in figures else "–" for figures in columns.values())
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def _spelled(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.1f}"
