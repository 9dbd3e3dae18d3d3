"""A network that changes step by step. Start at `evolve.py`."""
