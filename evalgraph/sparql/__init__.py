"""SPARQL that is not evalgraph's own: a user's query, and someone else's server."""
