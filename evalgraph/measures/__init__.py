"""Measures and statistics on arrays. Nothing here knows of RDF or files."""
