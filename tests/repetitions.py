"""How often a check is repeated on further random input."""

import os


def times(usual, long):
    """The seeds or examples of `make test`, and those of `make test-long`."""
    return long if os.environ.get("EVALGRAPH_LONG") else usual
