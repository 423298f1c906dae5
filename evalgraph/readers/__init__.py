"""Readers turn files into tables. They know nothing of the store."""
