"""Continuous batching: the scheduler decides, the runner computes, and the engine steps both."""
