"""Importing this module loads WeasyPrint, or raises OSError if Pango is missing."""

import ctypes.util
import sys
from contextlib import ExitStack, redirect_stdout

__all__ = ["weasyprint"]

with ExitStack() as _undo:
    _undo.enter_context(redirect_stdout(None))  # It prints a banner of its own.
    if sys.platform == "linux":
        # It tries each library's Windows names first, and for each miss this search would run a
        # compiler and a linker. The Linux names, which come later, are found without it.
        _undo.callback(setattr, ctypes.util, "find_library", ctypes.util.find_library)
        ctypes.util.find_library = lambda name: None
    # fontTools is a third of its import, and only serves unusual fonts.
    _undo.callback(sys.set_lazy_imports_filter, sys.get_lazy_imports_filter())
    _undo.callback(sys.set_lazy_imports, sys.get_lazy_imports())
    sys.set_lazy_imports_filter(
        lambda by, name, _: str(by).startswith("weasyprint.") and name.startswith("fontTools")
    )
    sys.set_lazy_imports("all")
    import weasyprint
