"""The one layout of a summary's table: (limit, bound, estimate, bound, limit)."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from boundfit.core.text import number
from boundfit.presentation.phrases import percent


class EstimateColumns(NamedTuple):
    """`conf_level` is None if there are no intervals."""

    conf_level: float | None
    bounded: bool = False

    @property
    def headings(self) -> dict[str, str]:
        inner = ["lower", "estimate", "upper"] if self.bounded else ["estimate"]
        headings = dict(zip(inner, inner, strict=True))
        if self.conf_level is None:
            return headings
        level = percent(self.conf_level)
        return {"conf_low": f"{level} low", **headings, "conf_high": f"{level} high"}

    def header(self, title: str) -> list[str]:
        return [title, *self.headings.values()]

    def line(self, label: str, row: Mapping[Any, Any], hidden: Iterable[str] = ()) -> list[str]:
        shown = row.keys() - set(hidden)
        return [label, *(number(row[name]) if name in shown else "" for name in self.headings)]


def repeated(is_point: bool) -> tuple[str, ...]:
    """The columns that only repeat another: a point's bounds, or a bound's estimate."""
    return ("lower", "upper") if is_point else ("estimate",)
