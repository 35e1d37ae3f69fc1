"""Checks that a site's links all lead somewhere within it, and that all that it shows of the library has a comment."""

import html
import json
import pathlib
import re
import sys

site = pathlib.Path(sys.argv[1])
pages = {page.name: page.read_text() for page in site.glob("*.html")}
anchors = {name: set(re.findall(r' id="([^"]*)"', text)) for name, text in pages.items()}
names = json.loads((site / "names.js").read_text().removeprefix("const names = ").removesuffix(";\n"))
assert len(names) > 2000, "the standard library is missing"

links = {html.unescape(url) for text in pages.values() for url in re.findall(r'<a href="([^"]+)"', text)}
faults = []
for url in sorted(links | {entry[3] for entry in names}):
    page, _, anchor = url.partition("#")
    if not url.startswith("https://") and (page not in pages or anchor and anchor not in anchors[page]):
        faults.append(f"nothing is at {url}")

for name, place, kind, _, summary, is_own in names:
    if not summary and not is_own:
        faults.append(f"the {kind} {name} in {place or 'the library'} has no doc comment")
sys.exit("\n".join(faults) or 0)
