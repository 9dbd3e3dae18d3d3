"""Probability laws on graphs."""
