"""Edits a program at random: `random_edits.py TEMPLATE SEED COUNT [OPTION]...`.

After each edit, a build that uses the cache of all earlier ones must give the bytes of a build from nothing. In the
template's files, `<<a || b>>` is a choice. Choices that start with the same `name::` are made together.
"""

import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

CHOICE = re.compile(r"<<(?:(\w+):: )?(.*?)>>(?!>)", re.DOTALL)

template, seed, count, *options = sys.argv[1:]
texts = {path.relative_to(template): path.read_text() for path in sorted(Path(template).rglob("*")) if path.is_file()}


def name_of(path, choice):
    return choice[1] or f"{path}:{choice.start()}"


def alternatives(choice):
    return [text.strip() for text in choice[2].split("||")]


def save(picks):
    for path, text in texts.items():
        chosen = CHOICE.sub(lambda choice: alternatives(choice)[picks[name_of(path, choice)]], text)
        (Path("program") / path).parent.mkdir(parents=True, exist_ok=True)
        (Path("program") / path).write_text(chosen)


def build(cache):
    done = subprocess.run(["jadec", "build", "program", "-o", f"{cache}.out", *options],
                          env=os.environ | {"JADE_CACHE": cache}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return Path(f"{cache}.out").read_bytes()


sizes = {name_of(path, choice): len(alternatives(choice))
         for path, text in texts.items() for choice in CHOICE.finditer(text)}
picks = dict.fromkeys(sizes, 0)
generator = random.Random(seed)
executables = set()
for number in range(int(count)):
    name = generator.choice(list(sizes))
    picks[name] = (picks[name] + generator.randrange(1, sizes[name])) % sizes[name]
    save(picks)
    shutil.rmtree("fresh", ignore_errors=True)
    fresh = build("fresh")
    assert build("cached") == fresh, f"edit {number}, of {name}, gives other bytes from the cache"
    executables.add(hash(fresh))

assert len(executables) > int(count) / 2, "most edits should change the executable"
