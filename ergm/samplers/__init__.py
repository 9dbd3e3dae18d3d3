"""Strategies for drawing graphs, and the runner that tunes and checks them."""
