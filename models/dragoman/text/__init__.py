"""Between a caller's text and its sentences. It knows no translator. Start at `segment.py`."""
