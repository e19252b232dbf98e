"""Telling two conditions apart from the dynamics of action units (Bartlett et al. 2014)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
