"""Checks that each relative link in the given Markdown files leads to a file, and to a heading if it names one."""

import re
import sys
from pathlib import Path

CODE_BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
CODE_SPAN = re.compile(r"``.+?``|`[^`]+`", re.DOTALL)
RELATIVE_LINK = re.compile(r"\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]+))?\)")


def prose_of(document):
    return CODE_BLOCK.sub("", document.read_text(encoding="utf-8"))


def anchors_in(document):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(document), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


links = 0
faults = []
for document in map(Path, sys.argv[1:]):
    for path, anchor in RELATIVE_LINK.findall(CODE_SPAN.sub("", prose_of(document))):
        links += 1
        target = document.parent / path if path else document
        if not target.exists():
            faults.append(f"{document}: there is no {path}")
        elif anchor and anchor not in anchors_in(target):
            faults.append(f"{document}: {target.name} has no heading #{anchor}")
sys.exit("\n".join(faults) or links == 0)
