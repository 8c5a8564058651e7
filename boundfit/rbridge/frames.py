"""R's data frames: only the columns that a call names cross, and factors mean what `glm` means."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from boundfit.arguments import as_list, is_number
from boundfit.rbridge.session import ask_r
from boundfit.rbridge.wire import Tagged, Vector, frame_of, simple


@dataclass
class RFrame:
    """A frame, with the R vectors behind the columns that were fetched."""

    frame: pd.DataFrame
    vectors: dict[str, Vector]

    @classmethod
    def fetch(cls, stub: Tagged, wanted: Collection[str], row_names: bool = False) -> "RFrame":
        """The other columns keep their names, for suggestions, but take no memory."""
        names, rows = stub.fields["names"].tolist(), simple(stub.fields["rows"])
        positions = [position for position, name in enumerate(names) if name in wanted]
        reply = ask_r(
            "columns",
            key=simple(stub.fields["key"]),
            positions=np.array(positions, dtype=float) + 1,
            row_names=row_names,
        )
        vectors = dict(zip(positions, reply["columns"], strict=True))
        absent = np.broadcast_to(np.nan, rows)
        columns = [vectors[at].column() if at in vectors else absent for at in range(len(names))]
        index = pd.Index(reply["row_names"].tolist()) if row_names else pd.RangeIndex(rows)
        return cls(frame_of(names, columns, index), {names[at]: v for at, v in vectors.items()})

    def used_levels(self, name: Any, kind: str) -> list[str]:
        """The levels that occur in a "factor" or "labelled" column; none for any other."""
        vector = self._vector(name)
        if vector is None or vector.kind != kind:
            return []
        positions = vector.values[~np.isnan(vector.values)].astype(int)
        levels = [_as_read(vector.levels[at - 1]) for at in np.flatnonzero(np.bincount(positions))]
        return [level for level in levels if level]

    def label_of(self, name: Any, value: Any) -> Any:
        """A haven-labelled column's label for one of its codes. Any other value is itself."""
        vector = self._vector(name)
        if vector is None or not vector.codes or value not in vector.codes:
            return value
        return _as_read(vector.levels[vector.codes.index(value)])

    def default_event(self, name: Any) -> str | None:
        """A factor's second level, or the label of 1 among the codes 0 and 1."""
        if len(levels := self.used_levels(name, "factor")) == 2:
            return levels[1]
        zero_and_one = [self.label_of(name, code) for code in (0, 1)]
        return zero_and_one[1] if self.used_levels(name, "labelled") == zero_and_one else None

    def default_reference(self, name: Any, among: Any = None) -> Any:
        """A factor's first level, or its first `among` those that are compared."""
        asked = [str(level).strip().casefold() for level in as_list(among)]
        levels = self.used_levels(name, "factor")
        return next((v for v in levels if not asked or v.casefold() in asked), None)

    def spellings(self, name: Any) -> dict[str, str]:
        """R's form of each label whose accents are composed on reading, as a Mac's often are."""
        vector = self._vector(name)
        labels = [label.strip() for label in vector.levels] if vector else []
        return {_as_read(label): label for label in labels if _as_read(label) != label}

    def use_codes(self, name: Any) -> None:
        """Read a haven-labelled column as its numbers, if it has those."""
        vector = self._vector(name)
        if vector is not None and vector.codes and all(map(is_number, vector.codes)):
            self.frame[name] = np.array(vector.tolist(), dtype=float)
            del self.vectors[name]

    def _vector(self, name: Any) -> Vector | None:
        return self.vectors.get(name) if isinstance(name, str) else None


def _as_read(label: str) -> str:
    return unicodedata.normalize("NFC", label).strip()
