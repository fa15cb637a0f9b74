"""Trains and evaluates models. Nothing on the serving path imports it."""
