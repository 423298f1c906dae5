"""Charts from plain arrays. Nothing here imports polars, and matplotlib only to draw, since both take long."""
