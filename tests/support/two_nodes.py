"""Runs a two-node Ray cluster until standard input closes: two_nodes.py FOLDER PORT DASHBOARD_PORT

Each node has a model cache of its own, and the second has a logical GPU.
"""

import os
import sys

from ray.cluster_utils import Cluster

if __name__ == "__main__":
    folder, port, dashboard_port = sys.argv[1], *map(int, sys.argv[2:])
    head = {"gcs_server_port": port, "dashboard_port": dashboard_port}
    cluster = Cluster()
    for name, options in (
        ("head", head | {"include_dashboard": True}),
        ("second", {"num_gpus": 1}),
    ):
        os.environ["HF_HUB_CACHE"] = f"{folder}/{name}-models"
        cluster.add_node(dashboard_agent_listen_port=0, **options)
    print("ready", flush=True)
    sys.stdin.read()
