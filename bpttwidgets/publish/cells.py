"""An executed notebook as Markdown, so that a lesson goes through the same pipeline as any page."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from bpttwidgets.widgets.embed import ELEMENT

Cell = Mapping[str, Any]


def to_markdown(cells: Iterable[Cell]) -> str:
    return "\n\n".join(block for cell in cells for block in _blocks(cell)) + "\n"


def _blocks(cell: Cell) -> Iterator[str]:
    if cell["cell_type"] == "markdown":
        # Jupyter reads Markdown inside a folded answer unasked.
        yield cell["source"].replace("<details>", '<details markdown="1">')
    if cell["cell_type"] != "code":
        return
    if "hide-input" not in cell["metadata"].get("tags", []):
        yield _fenced(cell["source"], "python")
    printed = "".join(output.get("text", "") for output in cell["outputs"])
    if printed:
        yield _fenced(printed, "{ .text .output .no-copy }")
    for output in cell["outputs"]:
        data = output.get("data", {})
        if figure := ELEMENT.match(data.get("text/html", "")):
            # Without its inline script: the site serves each bundle once.
            yield f'<div class="figure">{figure[0]}</div>'
        elif "image/png" in data:
            yield f"![Output of the cell above](data:image/png;base64,{data['image/png'].strip()})"
        elif "text/markdown" in data:
            yield data["text/markdown"]
        elif "text/plain" in data:
            yield _fenced(data["text/plain"], "{ .text .output .no-copy }")


def _fenced(text: str, info: str) -> str:
    fence = "`" * (3 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{info}\n{text.rstrip()}\n{fence}"
