"""The eg: vocabulary and its SHACL shapes, shipped as package data."""
