"""R's data frames: only the columns that a call needs cross, and each remembers R's own values."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.errors import InputError, listed
from boundfit.data.columns import plain, read_column
from boundfit.data.labels import absent_label, folded, unknown_labels, words_of
from boundfit.data.layout import IMPUTATION_COLUMNS, matching_headers
from boundfit.rsession.session import ask_r
from boundfit.rsession.wire import Tagged, Vector, frame_of, simple

_NO_EVENT = {"0", "alive", "censored"}


@dataclass
class RFrame:
    """A frame, with the R vectors behind the columns that were fetched."""

    frame: pd.DataFrame
    vectors: dict[str, Vector]

    @classmethod
    def fetch(cls, stub: Tagged, wanted: Collection[str], row_names: bool = False) -> "RFrame":
        """The other columns keep their names, for suggestions, but share one array."""
        names, rows = stub.fields["names"].tolist(), simple(stub.fields["rows"])
        loosely = {folded(name) for name in wanted if name not in names}
        # read.csv puts an X before an underscore, and calls blank headers X, X.1 and so on.
        names = [n[1:] if n.removeprefix("X") in IMPUTATION_COLUMNS - {n} else n for n in names]
        positions = [
            position
            for position, name in enumerate(names)
            if name in wanted or name in IMPUTATION_COLUMNS or folded(name) in loosely
        ]
        if not positions and all(re.fullmatch(r"X(\.\d+)?", name) for name in names[1:]):
            names[1:] = [f"Unnamed: {position}" for position in range(1, len(names))]
        reply = ask_r(
            "columns",
            key=simple(stub.fields["key"]),
            positions=np.array(positions, dtype=float) + 1,
            row_names=row_names,
        )
        vectors = dict(zip(positions, reply["columns"], strict=True))
        # Infinity can never be analysed, yet shows that a row is not wholly empty.
        unread = np.full(rows, np.inf)
        unread[reply["empty_rows"].values.astype(int) - 1] = np.nan
        columns = [vectors[at].column() if at in vectors else unread for at in range(len(names))]
        index = pd.Index(reply["row_names"].tolist()) if row_names else pd.RangeIndex(rows)
        return cls(frame_of(names, columns, index), {names[at]: v for at, v in vectors.items()})

    def count_durations(self, like: "RFrame", *times: Any) -> None:
        """Make every difftime but the `times` a number, in the units that it has in `like`."""
        for name, vector in self.vectors.items():
            if vector.kind == "duration" and all(vector is not self._vector(t) for t in times):
                self.frame[name] = vector.values * (vector.unit / (like.unit(name) or vector.unit))

    def unit(self, name: Any) -> float | None:
        """The seconds in a difftime column's unit; None for any other column."""
        vector = self._vector(name)
        return vector.unit if vector is not None and vector.kind == "duration" else None

    def as_held(self, name: Any, value: Any) -> Any:
        """One or several values as the column holds them: labels for codes, numbers for times."""
        if isinstance(value, list):
            return [self.as_held(name, item) for item in value]
        if isinstance(value, pd.Timedelta) and (unit := self.unit(name)):
            return plain(value.total_seconds() / unit)
        vector = self._vector(name)
        if vector is None or not vector.codes or value not in vector.codes:
            return value
        level = vector.codes.index(value)
        return self._as_read(vector).get(level, vector.levels[level])

    def default_event(self, name: Any, censored: Collection[Any], timed: bool) -> Any:
        """The label of 1 among the codes 0 and 1, or the second of a factor's two levels.

        With follow-up, two levels may be two causes, so the first must plainly be no event.
        """
        vector = self._vector(name)
        if vector is None or not (vector.kind == "factor" or vector.codes == [0, 1]):
            return None
        levels = list(dict.fromkeys(self._as_read(vector).values()))
        if len(levels) != 2:
            return None
        named, absent = {*map(folded, censored)}, absent_label(levels)
        first_is_none, second_is_none = (
            level == absent or words_of(level) in _NO_EVENT or folded(level) in named
            for level in levels
        )
        unclear = timed and vector.kind == "factor" and not first_is_none
        return None if unclear or second_is_none or unknown_labels(levels[1:]) else levels[1]

    def default_censored(self, name: Any, events: Collection[Any]) -> Any:
        """The label of the code 0, which means censoring unless another label says that it does."""
        vector = self._vector(name)
        if vector is None or not events or 0 not in (vector.codes or ()):
            return None
        label = self.as_held(name, 0)
        named = any("censor" in folded(level) for level in vector.levels)
        return None if named or folded(label) in map(folded, events) else label

    def refuse_codes_as_numbers(self, name: Any) -> None:
        vector = self._vector(name)
        if vector is not None and vector.codes:
            raise InputError(
                f"The outcome {name!r} holds codes for the labels {listed(vector.levels, 12)}. If "
                "they are a score, set any code that means missing to NA, and then use "
                "haven::zap_labels(). Otherwise say which is the event with event=."
            )

    def originals(self, name: Any, formula: str) -> dict[Any, str]:
        """R's text or code for each value as read. Of spellings read alike, the formula's wins."""
        vector = self._vector(name)
        if vector is None or not vector.levels:
            return {}
        texts = [*map(str, vector.codes or vector.levels)]
        pairs = [(value, texts[level]) for level, value in self._as_read(vector).items()]
        return dict(sorted(pairs, key=lambda pair: f'"{pair[1]}"' in formula))

    def _as_read(self, vector: Vector) -> dict[int, Any]:
        """What the analysis makes of each level in use, by its position, unless it is missing."""
        name = next(name for name, held in self.vectors.items() if held is vector)
        read = read_column(pd.Series(vector.column(), name=name))
        known = read.notna().to_numpy()
        levels, rows = np.unique(vector.values[known].astype(int) - 1, return_index=True)
        return dict(zip(levels.tolist(), map(plain, read[known].iloc[rows]), strict=True))

    def _vector(self, name: Any) -> Vector | None:
        if not isinstance(name, str):
            return None
        return next((self.vectors[str(own)] for own in matching_headers(self.vectors, name)), None)
