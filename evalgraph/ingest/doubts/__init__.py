"""Checks that compare a source with the thesaurus, the texts and the other sources."""
