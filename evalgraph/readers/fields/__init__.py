"""Deciding, once for each input, which field plays which role. Names propose, and values check.

Tables (`tabular`) and nested records (`nested`) both become `Fields`, and all that follows is shared.
"""
