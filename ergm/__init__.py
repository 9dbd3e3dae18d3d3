"""Exponential random graph models.

Three verbs, `summary`, `sample` and `fit`, over statistics, models and samplers.
"""

import lazy_loader

__version__ = "0.2.0"

# The public names are listed in __init__.pyi. Importing them on first use keeps start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
