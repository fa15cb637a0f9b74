import pytest


def pytest_itemcollected(item):
    """These files must run without pytest, so they cannot mark their own tests."""
    if getattr(item.function, "is_slow", False):
        item.add_marker(pytest.mark.slow)
