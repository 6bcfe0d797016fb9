"""Checks that each link of the manual leads to a file, and to a heading if it names one."""

import re
import sys
from pathlib import Path


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\(([^):]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{page}: {link} leads nowhere"


if __name__ == "__main__":
    sys.exit("\n".join(link for page in sys.argv[1:] for link in broken_links(Path(page))) or 0)
