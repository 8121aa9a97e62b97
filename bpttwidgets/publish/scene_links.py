"""Phrases that set a figure to a scene. A lesson writes them as `[phrase](#scene "Its name")`."""

import html
import json
import re

LINK = re.compile(r'\[([^\[\]]+)\]\(#scene "([^"]+)"\)')


def link_scenes(markdown: str) -> str:
    """Write the links as HTML, where MkDocs takes them for no anchor, and refuse dead ones."""
    states = re.findall(r'<bptt-[a-z-]+ data-state="(.*?)"', markdown)
    known = {scene["name"] for s in states for scene in json.loads(html.unescape(s))["_scenes"]}

    def link(found: re.Match[str]) -> str:
        phrase, name = found.groups()
        if name not in known:
            raise ValueError(f"no figure on the page has the scene {name!r}")
        return f'<a href="#scene" title="{html.escape(name)}">{phrase}</a>'

    return LINK.sub(link, markdown)
