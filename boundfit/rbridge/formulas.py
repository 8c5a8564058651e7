"""R's formulas, whose matrices R's own `model.matrix` builds."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.data.columns import plain
from boundfit.data.formula import MAX_COLUMNS, MAX_VALUES, ModelMatrices, Setting
from boundfit.data.rows import Rows
from boundfit.rsession.session import ask_r

# Knots and centres are found among at most about this many people.
_MOST_PEOPLE = 2_000_000


@dataclass(frozen=True)
class RFormula:
    """A formula that stays in R, where `key` finds it.

    `originals` leads from each value of a column of text, labels or codes, as it was read, back to
    R's own text for it, so that the formula sees what its author sees.
    """

    key: str
    text: str
    outcome: Hashable
    variables: tuple[Hashable, ...]
    has_offset: bool
    originals: dict[Hashable, dict[Any, str]] = field(default_factory=dict, compare=False)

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
            measured=[rows.frame[name].dtype.kind == "f" for name in self.variables],
            rows=len(rows.frame),
            repeats=np.ceil(rows.sampling.frequency * share),
            settings=[[self._value(n, each.get(n)) for n in self.variables] for each in settings],
            target=None if target is None else self._columns(target),
            target_rows=None if target is None else len(target),
            most_columns=min(MAX_COLUMNS, MAX_VALUES // len(rows.frame)),
        )
        observed = _matrix(built["observed"])
        return ModelMatrices(
            names=built["observed"]["matrix"].column_names,
            observed=observed,
            offset=_offset(built["observed"]),
            averaged=observed if target is None else _matrix(built["averaged"]),
            changed=np.flatnonzero(built["changed"].values),
            counterfactual=[*map(_matrix, built["counterfactual"])],
            counterfactual_offsets=[*map(_offset, built["counterfactual"])],
        )

    def _columns(self, frame: pd.DataFrame) -> list[pd.Series | None]:
        # By position, since a name need not survive R's locale.
        return [self._column(name, frame.get(name)) for name in self.variables]

    def _column(self, name: Hashable, values: pd.Series | None) -> pd.Series | None:
        if values is None or name not in self.originals:
            return values
        codes, distinct = pd.factorize(values)
        return pd.Series(pd.Categorical.from_codes(codes, [self._value(name, v) for v in distinct]))

    def _value(self, name: Hashable, value: Any) -> Any:
        if value is None or name not in self.originals:
            return value
        return self.originals[name].get(value, str(plain(value)))


def _matrix(design: dict[str, Any]) -> Array:
    return np.array(design["matrix"].values, order="C")


def _offset(design: dict[str, Any]) -> Array:
    return np.array(design["offset"].values)
