"""Checks of a model against the observed network."""
