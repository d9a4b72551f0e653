"""A quicker start and end for seqkern's own processes. A program that imports the library is left as it is."""

import atexit
import gc


def spare_the_collector() -> None:
    """The libraries' imports leave objects that never die, and walking them takes a third of a short command."""
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    atexit.register(gc.freeze)
