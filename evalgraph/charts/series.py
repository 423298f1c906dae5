"""An algorithm's number and colour."""

from dataclasses import dataclass

EMPHASISED = 4
# Okabe and Ito's colours, which colour-blind readers can tell apart, then darker and lighter relatives.
_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255"),
    *("#117733", "#999933", "#aa4499", "#44aa99", "#661100", "#6699cc", "#cc6677", "#4b4b4b"),
    *("#004466", "#a0522d", "#5f9e00", "#7b52ab", "#b8860b", "#008b8b", "#c71585", "#556b2f"),
)


@dataclass(frozen=True)
class Series:
    """An algorithm as it looks throughout the page. Its number marks it where colour cannot."""

    name: str
    index: int

    @property
    def number(self) -> int:
        return self.index + 1

    @property
    def colour(self) -> str:
        return _COLOURS[self.index % len(_COLOURS)]

    @property
    def emphasised(self) -> bool:
        return self.index < EMPHASISED
