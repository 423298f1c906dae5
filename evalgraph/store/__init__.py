"""Named graphs and kept tables, behind one interface."""
