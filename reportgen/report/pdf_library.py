"""Importing this module loads WeasyPrint, or raises OSError if Pango is missing."""

import ctypes.util
import sys
from contextlib import redirect_stdout

__all__ = ["weasyprint"]

_search = ctypes.util.find_library
if sys.platform == "linux":
    # WeasyPrint tries each library's Windows names first, and for each miss this search would run
    # a compiler and a linker. The Linux names, which come later, are found without it.
    ctypes.util.find_library = lambda name: None
try:
    with redirect_stdout(None):  # It prints a banner of its own.
        import weasyprint
finally:
    ctypes.util.find_library = _search
