"""Named graphs and kept tables, behind one interface. Only this package talks to an RDF engine."""
