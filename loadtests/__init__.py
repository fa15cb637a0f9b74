"""Benchmarks against other engines, and load tests of the service."""
