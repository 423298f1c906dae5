"""Paths such as `Animals > Dogs`, of which only the last step is the concept."""

import re
from collections.abc import Collection, Iterable

import polars as pl


class Paths:
    """What --strip-prefix says of paths: `* > ` names their sign, and `Animals > ` how one begins."""

    def __init__(self, prefixes: Collection[str]) -> None:
        self.signs = [one[1:] for one in prefixes if one.startswith("*") and one[1:]]
        self.starts = [one for one in prefixes if one.endswith(tuple(self.signs)) and not one.startswith("*")]

    def last_step(self, written: str) -> str:
        for sign in self.signs:
            written = written.rpartition(sign)[2].strip() or written
        return written

    def listed_in(self, cell: str) -> list[str]:
        """Split at each comma after which a path is said to begin. Any other comma is within a step."""
        return re.split(rf",\s*(?={'|'.join(map(re.escape, self.starts))})", cell) if self.starts else [cell]

    def with_semicolons(self, cells: pl.Series) -> pl.Series:
        """Put a semicolon for each given start, so that only the commas which nothing explains are left."""
        starts = "|".join(map(pl.escape_regex, self.starts))
        return cells.str.replace(f"^({starts})", "").str.replace_all(rf"[,;]\s*({starts})", ";") if starts else cells


def starts_after_commas(cells: Iterable[str], sign: str) -> tuple[list[str], list[str]]:
    """Return the first steps that also follow a comma, and what else stands between a comma and the sign."""
    paths = [path.strip().split(sign) for cell in cells for path in re.split(r"[;|\n]", cell)]
    first_steps = {steps[0] for steps in paths if steps[1:]}
    known, others = set[str](), set[str]()
    for step in {step for steps in paths for step in steps[1:-1] if "," in step}:
        tails = [step[comma.end() :] for comma in re.finditer(r",\s*", step)]
        if start := next(filter(first_steps.__contains__, tails), None):
            known.add(start + sign)
        else:
            others.add(tails[-1] + sign)
    return sorted(known), sorted(others)
