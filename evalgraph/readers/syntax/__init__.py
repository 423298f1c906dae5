"""JSON, XML and RDF, parsed within limits. Nothing here knows what the values mean."""
