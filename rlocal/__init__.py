"""Local statistical methods and the bootstrap, with R's numbers."""

import pandas as _pandas  # noqa: F401 - it could not load later, in a thread that outlives the main
from lazy_loader import attach_stub as _attach_stub

__version__ = "0.2.0"

# The names are listed in __init__.pyi. A script loads only the methods that it uses.
__getattr__, __dir__, __all__ = _attach_stub(__name__, __file__)
