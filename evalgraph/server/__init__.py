"""The read-only SPARQL endpoint and the pages beside it."""
