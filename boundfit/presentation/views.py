"""What the summaries, plots and reports may ask of a table of bounds."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import pandas as pd

from boundfit.limits.assumption import Assumption
from boundfit.presentation.description import Description


class BoundsView(Protocol):
    """A fit, published figures or a stored result. Only a fit has `benchmark` and `diagnostics`."""

    @property
    def description(self) -> Description: ...
    @property
    def assumption(self) -> Assumption: ...
    @property
    def gamma(self) -> float | None: ...
    @property
    def methods(self) -> list[str]: ...
    @property
    def doubts(self) -> tuple[str, ...]: ...
    def tidy(self) -> pd.DataFrame: ...
    def tipping_point(self, null: Any = None, *, term: str | None = None) -> pd.DataFrame: ...
    def _plots(self) -> dict[str, Callable[..., Any]]: ...
    def _among(self, groups: Sequence[tuple[Any, ...]]) -> Any:
        """The result for these subgroups alone, with a `sensitivity`."""


def offers(result: BoundsView, name: str) -> bool:
    """Without asking the result itself, since a stored one answers with an error."""
    return hasattr(type(result), name)
