"""Start the HTTP service."""

import argparse
import os
import sys

from dragoman_serve.cli.runtime_flags import add_catalog_flags, add_runtime_flags
from dragoman_serve.settings import load_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        dest="models",
        action="append",
        metavar="NAME_OR_FOLDER",
        help="serve just this model; repeat it for several (default: the catalogue)",
    )
    add_catalog_flags(parser)
    parser.add_argument(
        "--preload",
        action="append",
        metavar="PAIRS",
        help="load these first, as in en:de,de:en (default: en:de)",
    )
    parser.add_argument("--host", help="default: 127.0.0.1")
    parser.add_argument("--port", type=int, help="default: 8000")
    parser.add_argument("--replicas", type=int, metavar="N", help="default: 1")
    parser.add_argument("--max-replicas", type=int, metavar="N", help="autoscale up to this many")
    parser.add_argument(
        "--gateways", type=int, metavar="N", help="default: 1. More need DRAGOMAN_DATABASE_URL"
    )
    parser.add_argument(
        "--data-dir", metavar="FOLDER", help="for the database (default: the user's data folder)"
    )
    parser.add_argument(
        "--gpus-per-replica", type=float, metavar="SHARE", help="default: an even share, at most 1"
    )
    parser.add_argument(
        "--ray-address", metavar="ADDR", help="join this cluster, as HOST:PORT or auto"
    )
    add_runtime_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    from dragoman_serve.launch.launcher import RayDied, serve_until_stopped

    try:
        serve_until_stopped(load_settings(vars(arguments), arguments.config))
    except RayDied as error:
        print(f"dragoman: {error}", file=sys.stderr, flush=True)
        os._exit(1)  # Ray's own exit handlers would wait for what has died
