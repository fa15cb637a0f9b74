"""Dragoman's HTTP service and command line."""
