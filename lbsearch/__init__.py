"""Search families of MDPs for sample complexity that grows with the planning horizon."""

import lazy_loader

# The public names are listed in __init__.pyi. They load at first use, so that `lbsearch --help` is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
