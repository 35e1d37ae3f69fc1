"""Lays out results as Markdown tables."""

import statistics
from collections.abc import Sequence

Table = list[list[str]]


def time_table(peers: Sequence[str], medians: dict[str, list[float]]) -> Table:
    """Lays out each program's times, JDL's first, with the ratio to each peer and the ratios' geometric mean."""
    table = [["Program", *(f"{side} (ms)" for side in ["JDL", *peers]), *(f"JDL / {peer}" for peer in peers)]]
    ratios = {name: [times[0] / other for other in times[1:]] for name, times in medians.items()}
    for name, times in medians.items():
        table.append([name, *(f"{t * 1000:.{2 if t < 0.01 else 0}f}" for t in times),
                      *(f"{ratio:.2f}" for ratio in ratios[name])])
    if len(medians) > 1:
        means = [f"{statistics.geometric_mean(column):.2f}" for column in zip(*ratios.values())]
        table.append(["geometric mean", *[""] * (1 + len(peers)), *means])
    return table


def add_columns(table: Table, titles: Sequence[str], values: dict[str, list[str]]) -> Table:
    return [[*table[0], *titles], *(row + values.get(row[0], [""] * len(titles)) for row in table[1:])]


def markdown(table: Table) -> str:
    rule = ["---", *["---:"] * (len(table[0]) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [table[0], rule, *table[1:]])
