"""Marks that several areas use."""

import pytest

# Jupyter's client leaves an event loop behind, which may be collected during any later test.
warnings_are_errors = pytest.mark.filterwarnings(
    "error", "ignore:unclosed (event loop|<socket):ResourceWarning"
)
