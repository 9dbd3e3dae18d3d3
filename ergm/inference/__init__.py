"""Estimators, likelihoods, and what can be asked of a fit."""
