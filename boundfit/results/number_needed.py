"""From risk differences to numbers needed to treat, which have a branch on each side of 0."""

import numpy as np
import pandas as pd

from boundfit.presentation.description import NUMBERS


def number_needed(tidy: pd.DataFrame) -> pd.DataFrame:
    differences, branches = tidy[tidy["term"] == "difference"], []
    for direction, sign in {"fewer": -1, "more": 1}.items():
        gains = sign * differences[NUMBERS].to_numpy()
        needed = np.divide(1, gains, out=np.full_like(gains, np.inf), where=gains > 0)
        needed[np.isnan(gains)] = np.nan
        estimate, bounds, limits = needed[:, :1], np.sort(needed[:, 1:3]), np.sort(needed[:, 3:])
        numbers = [
            np.where(np.isinf(part[:, :1]), np.nan, part) for part in (estimate, bounds, limits)
        ]
        branch = differences.assign(
            term=direction, **dict(zip(NUMBERS, np.hstack(numbers).T, strict=True))
        )
        branches.append(branch[(gains > 0).any(axis=1)])
    table = pd.concat(branches).sort_index(kind="stable").reset_index(drop=True)
    return table.rename(columns={"term": "direction"})
