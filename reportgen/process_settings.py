"""Settings for a process that belongs to reportgen alone. A caller's Python is left as it is."""

import atexit
import gc
import logging
import os

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def tune_process() -> None:
    # Set before numpy loads, this spares it threads that would only spin.
    os.environ.update(ONE_THREAD)
    # Imports and page layout make millions of objects, which the default would keep rescanning.
    gc.set_threshold(600_000, 20, 20)
    atexit.register(gc.freeze)  # And it would scan them once more on the way out.
    # With a read-only home, matplotlib finds another place for its cache and says so at length.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
