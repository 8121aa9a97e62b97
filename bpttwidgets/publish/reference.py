"""A widget's reference entry, made from its traits."""

import inspect
import re

import bpttwidgets
from bpttwidgets.widgets.figure import Figure


def expand_widgets(markdown: str) -> str:
    """Replace each line `<!-- settings: SomeWidget -->` by that widget's entry."""
    return re.sub(
        r"<!-- settings: (\w+) -->", lambda found: _entry(getattr(bpttwidgets, found[1])), markdown
    )


def _entry(widget: type[Figure]) -> str:
    rows = [
        f"| `{name}` | `{trait.default()!r}` | {trait.info()} | {trait.help} |"
        for name, trait in vars(widget).items()
        if name in widget.class_trait_names() and not name.startswith("_")
    ]
    table = "\n".join(["| Setting | Default | Takes | Meaning |", "|---|---|---|---|", *rows])
    scenes = ", ".join(f'`"{name}"`' for name in widget.scenes)
    return f"{inspect.getdoc(widget)}\n\n{table}" + f"\n\nScenes: {scenes}." * bool(scenes)
