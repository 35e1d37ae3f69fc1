"""Writes the input of read_lines: five million lines of 1 to 12 numbers."""

import random
import sys

random.seed(15)
rows = [" ".join(str(random.randint(0, 99999)) for _ in range(random.randint(1, 12))) + "\n" for _ in range(50_000)]
sys.stdout.write("".join(random.choices(rows, k=5_000_000)))
