"""What maintainers run. Nothing here is shipped."""
