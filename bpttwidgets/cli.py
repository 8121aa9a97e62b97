"""The `bpttwidgets` command."""

import argparse
import os
import sys
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

from bpttwidgets.publish.lessons import TOUR, copy_lessons


def main() -> None:
    parser = argparse.ArgumentParser(prog="bpttwidgets")
    lab = parser.add_subparsers(required=True, dest="command").add_parser(
        "lab",
        help="open the lessons in JupyterLab",
        description="Copy the lessons that DIR lacks, and open the tour in JupyterLab.",
        epilog="Options after DIR, such as --port 8889 or --no-browser, go to JupyterLab.",
    )
    lab.add_argument(
        "folder", metavar="DIR", nargs="?", default="bptt-lessons", help="default: %(default)s"
    )
    ours = list(takewhile(lambda word: word[:1] != "-" or word in ("-h", "--help"), sys.argv[1:]))
    folder = Path(parser.parse_args(ours).folder).expanduser().resolve()
    _open_lab(folder, sys.argv[1 + len(ours) :])


def _open_lab(folder: Path, options: list[str]) -> None:
    if find_spec("jupyterlab") is None:
        sys.exit("bpttwidgets lab needs JupyterLab. Install it with: pip install jupyterlab")
    try:
        copied = copy_lessons(folder)
    except OSError as error:
        sys.exit(f"Cannot copy the lessons to {folder}: {error.strerror}")
    print(f"Lessons in {folder}: {len(copied)} copied, none overwritten.", flush=True)

    # In a container the only user is often root, whom Jupyter turns away unless told otherwise.
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options = ["--allow-root", *options]
    from jupyterlab.labapp import LabApp

    os.chdir(folder)
    LabApp.launch_instance([f"--LabApp.default_url=/lab/tree/{TOUR}", *options])
