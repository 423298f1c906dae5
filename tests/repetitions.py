"""How often a check is repeated on further random input."""

import os


def times(usual, long):
    """The number of seeds or examples in `make test`, and in `make test-long`."""
    return long if os.environ.get("EVALGRAPH_LONG") else usual
