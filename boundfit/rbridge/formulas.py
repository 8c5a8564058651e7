"""R's formulas, whose matrices R's own `model.matrix` builds."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from boundfit.arrays import Array
from boundfit.estimation.columns import is_labels
from boundfit.estimation.design import MAX_COLUMNS, MAX_VALUES, ModelMatrices, Setting
from boundfit.estimation.rows import Rows
from boundfit.rbridge.session import ask_r

# Knots and centres are found among at most about this many people.
_MOST_PEOPLE = 2_000_000


@dataclass(frozen=True)
class RFormula:
    """A formula that stays in R, where `key` finds it.

    `spellings` gives R's own form of each label whose accents were composed on reading.
    """

    key: str
    text: str
    outcome: Hashable
    variables: tuple[Hashable, ...]
    has_offset: bool
    spellings: dict[Hashable, dict[str, str]] = field(default_factory=dict, compare=False)

    def __repr__(self) -> str:
        return repr(self.text)

    def matrices(
        self, rows: Rows, settings: Sequence[Setting], target: pd.DataFrame | None = None
    ) -> ModelMatrices:
        """Freeze any transforms on `rows`, and apply each setting to them, or to `target`."""
        share = min(1, max(_MOST_PEOPLE, len(rows.kept)) / rows.people)
        built = ask_r(
            "matrices",
            key=self.key,
            columns=self._columns(rows.frame),
            rows=len(rows.frame),
            repeats=np.ceil(rows.sampling.frequency * share),
            settings=[[self._label(n, each.get(n)) for n in self.variables] for each in settings],
            target=None if target is None else self._columns(target),
            target_rows=None if target is None else len(target),
            most_columns=min(MAX_COLUMNS, MAX_VALUES // len(rows.frame)),
        )
        return ModelMatrices.from_whole(
            built["observed"]["matrix"].column_names,
            _pair(built["observed"]),
            map(_pair, built["counterfactual"]),
            same_rows=target is None,
        )

    def _columns(self, frame: pd.DataFrame) -> list[pd.Series | None]:
        # By position, since a name need not survive R's locale.
        return [self._column(name, frame.get(name)) for name in self.variables]

    def _column(self, name: Hashable, values: pd.Series | None) -> pd.Series | None:
        if values is None or not (self.spellings.get(name) and is_labels(values)):
            return values
        return values.cat.rename_categories(self.spellings[name])

    def _label(self, name: Hashable, value: Any) -> Any:
        return self.spellings.get(name, {}).get(value, value)


def _pair(design: dict[str, Any]) -> tuple[Array, Array]:
    return np.array(design["matrix"].values, order="C"), design["offset"].values.copy()
