"""Measures `dragoman sync --check`, or replays the history of a program's source strings."""

import argparse
import sys
from pathlib import Path

from loadtests.sync.replay import replay
from loadtests.sync.scaling import FORMATS, measure_scaling


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m loadtests.sync", description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    check = actions.add_parser("check", help="time the command on invented strings")
    check.add_argument("--strings", type=int, nargs="+", default=[10_000, 100_000])
    check.add_argument("--formats", choices=FORMATS, nargs="+", default=["json"])
    check.add_argument("--runs", type=int, default=3)
    history = actions.add_parser("replay", help="sync each release in turn, and look for losses")
    history.add_argument("releases", type=Path, nargs="+", help="folders, the oldest first")
    history.add_argument("--source", required=True, help="English JSON or PO, as in dragoman.yaml")
    history.add_argument("--output", required=True, help="where each release has its own German")
    arguments = parser.parse_args()
    if arguments.action == "check":
        measure_scaling(arguments.formats, arguments.strings, arguments.runs)
    else:
        sys.exit(bool(replay(arguments.releases, arguments.source, arguments.output)))


if __name__ == "__main__":
    main()
