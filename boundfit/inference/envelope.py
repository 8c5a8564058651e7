"""Bounds and intervals that hold for each of several analyses, of which any may be right."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from boundfit.inference.effects import Comparison, Effect, Several
from boundfit.inference.intervals import covering


@dataclass(frozen=True)
class Envelope(Comparison):
    """Its arms are `Several`, of which the last gives the estimate."""

    @classmethod
    def of(cls, comparisons: Sequence[Comparison]) -> "Envelope":
        arms = [Several(level) for level in zip(*(each.arms for each in comparisons), strict=True)]
        return cls(**_settings(comparisons[-1], arms))

    @cached_property
    def _parts(self) -> list[Comparison]:
        levels: Any = self.arms
        each = zip(*(level.parts for level in levels), strict=True)
        return [Comparison(**_settings(self, arms)) for arms in each]

    def effects(self, *how: Any, **options: Any) -> list[Effect]:
        rows = zip(*(part.effects(*how, **options) for part in self._parts), strict=True)
        return [
            row[-1]._replace(
                bounds=covering(*(e.bounds for e in row)), limits=covering(*(e.limits for e in row))
            )
            for row in rows
        ]


def _settings(comparison: Comparison, arms: Any) -> dict[str, Any]:
    return {
        each.name: getattr(comparison, each.name) for each in fields(Comparison) if each.init
    } | {"arms": arms}
