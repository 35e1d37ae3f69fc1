"""Draws the times of JDL and Go as multiples of C++'s, in SVG."""

import statistics
from html import escape

# There is no background, so each colour must stand out from both white and black.
INK, JDL, GO = "#737b85", "#14a06e", "#c98a2b"
WIDTH, LEFT, TOP = 760, 140, 64
ROW, BAR = 30, 11
LONGEST, UNIT = 3, 185  # A bar ends at this ratio at most; and the pixels for a ratio of 1.


def text(x: float, y: float, words: str, anchor: str = "start", size: int = 13, weight: str = "normal") -> str:
    return (f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-size="{size}" font-weight="{weight}">'
            f"{escape(words)}</text>")


def bar(x: float, y: float, length: float, colour: str, is_cut: bool = False) -> str:
    """One that is cut short ends in a point."""
    end = f"l8 {BAR / 2} l-8 {BAR / 2}" if is_cut else f"v{BAR}"
    return f'<path d="M{x:.0f} {y:.0f} h{length:.0f} {end} H{x:.0f} z" fill="{colour}"/>'


def row(y: float, name: str, ratios: list[float], weight: str = "normal") -> list[str]:
    shapes = [text(LEFT - 10, y + BAR + 5, name, "end", weight=weight)]
    for top, ratio, colour in zip([y, y + BAR + 1], ratios, [JDL, GO]):
        length = min(ratio, LONGEST) * UNIT
        shapes += [bar(LEFT, top, length, colour, is_cut=ratio > LONGEST),
                   text(WIDTH - 12, top + BAR - 1, f"{ratio:.2f}", "end", 11, weight)]
    return shapes


def draw(medians: dict[str, list[float]]) -> str:
    """Takes each program's seconds in JDL, C++ and Go."""
    title = "Run time as a multiple of C++'s; shorter is faster"
    ratios = {name: [jdl / cpp, go / cpp] for name, (jdl, cpp, go) in medians.items()}
    bottom = TOP + (len(ratios) + 1) * ROW + 10

    shapes = [text(LEFT, 20, title, size=15, weight="bold")]
    for x, name, colour in [(WIDTH - 130, "JDL", JDL), (WIDTH - 65, "Go", GO)]:
        shapes += [bar(x, 10, BAR, colour), text(x + BAR + 5, 20, name)]
    for index, (name, pair) in enumerate(ratios.items()):
        shapes += row(TOP + index * ROW, name, pair)
    means = [statistics.geometric_mean(column) for column in zip(*ratios.values())]
    shapes += row(bottom - ROW, "geometric mean", means, "bold")
    for multiple in range(1, LONGEST + 1):
        x = LEFT + multiple * UNIT
        label, opacity = ("C++", 1.0) if multiple == 1 else (f"{multiple}×", 0.3)
        shapes += [text(x, TOP - 14, label, "middle"),
                   f'<path d="M{x} {TOP - 8} V{bottom}" stroke="{INK}" stroke-opacity="{opacity}"/>']

    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 6}" '
        f'viewBox="0 0 {WIDTH} {bottom + 6}" font-family="Helvetica, Arial, sans-serif" fill="{INK}" role="img">',
        f"<title>{escape(title)}</title>", *shapes, "</svg>\n"])
