"""The former home of `RayDied`."""

from dragoman_serve.launch.ray_cluster import RayDied

__all__ = ["RayDied"]
