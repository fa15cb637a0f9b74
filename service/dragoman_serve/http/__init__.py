"""The parts that routes are made of."""
