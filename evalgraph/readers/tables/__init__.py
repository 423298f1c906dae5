"""Rows and columns, whatever the file type. Nothing here knows what the columns mean."""
