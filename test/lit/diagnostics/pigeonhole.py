"""Prints a match that is exhaustive only because eleven pigeons do not fit in ten holes."""

from itertools import combinations

HOLES = 10
PIGEONS = HOLES + 1
CELLS = [(pigeon, hole) for pigeon in range(PIGEONS) for hole in range(HOLES)]


def arm(cells, value):
    return "(" + ", ".join(value if cell in cells else "_" for cell in CELLS) + ") => 0"


print("def main() {}")
print(f"pub def place(seats: ({', '.join('bool' for _ in CELLS)})) -> i64 = match seats {{")
for pigeon in range(PIGEONS):
    print(arm([(pigeon, hole) for hole in range(HOLES)], "false"))
for hole in range(HOLES):
    for first, second in combinations(range(PIGEONS), 2):
        print(arm([(first, hole), (second, hole)], "true"))
print("}")
