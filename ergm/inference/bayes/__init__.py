"""Bayesian fits by the exchange algorithm."""
