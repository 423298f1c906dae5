"""Linked data out, and a whole study back in."""
