"""What plugins are made of: hooks, base classes, parameters and the registry. It imports no numba."""
