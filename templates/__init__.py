"""Jinja templates, styles and scripts, shipped as package data."""
