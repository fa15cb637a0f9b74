"""Between a caller's text and a model's tokens."""
