"""Prometheus metrics. No label holds a caller's text or key, and each has few values."""
