"""What an analysis asked and how it was answered, in plain values that hold no row of data."""

from dataclasses import dataclass, field, replace
from typing import Any

from boundfit.inference.effects import contrasts_of


@dataclass(frozen=True)
class Description:
    """The question, the data and the model behind a table of bounds.

    Attributes
    ----------
    treatment
        The names of the treatment's columns.
    levels, reference
        The levels as the table shows them, and the position of the reference among them.
    outcome, kind, event, threshold, horizon
        The outcome's column; "binary", "count" or "continuous"; and what its event is.
    target, by, groups
        "all", "treated", "untreated", "overlap" or "outside"; the subgroups' columns; and their
        values.
    n, people, n_given, missing
        The rows used, the people that they stand for, the rows given, and how many values each
        column lacked.
    design
        The column behind each of weights, frequency, cluster, strata, offset and time.
    linearised
        Whether the replicates are first-order terms, in place of `n_boot` refits.
    doubts
        How a stated model failed its check. With any, no confident conclusion is drawn.
    sizes
        For each subgroup, the people with a known outcome at each level; empty for a dose.
    measure, unit
        What is averaged, if not a risk or a mean; and the unit of time, or a rate's person-time.
    labels
        What to call a "column" or a "column = level".
    """

    treatment: tuple[str, ...]
    levels: tuple[Any, ...]
    reference: int
    outcome: str
    kind: str
    outcome_range: tuple[float, float]
    model: str
    continuous: bool = False
    covariates: tuple[str, ...] = ()
    event: Any = None
    threshold: float | None = None
    horizon: float | None = None
    target: str = "all"
    by: tuple[Any, ...] = ()
    groups: tuple[tuple[Any, ...], ...] = ((),)
    n: int | None = None
    people: int | None = None
    n_given: int | None = None
    missing: dict[str, int] = field(default_factory=dict)
    design: dict[str, str] = field(default_factory=dict)
    clusters: int | None = None
    imputations: int = 1
    n_boot: int = 0
    conf_level: float = 0.95
    seed: int | None = None
    notes: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    sizes: tuple[tuple[int, ...], ...] = ()
    linearised: bool = False
    measure: str | None = None
    unit: str | None = None
    labels: dict[str, str] = field(default_factory=dict)

    @property
    def times(self) -> tuple[float, ...]:
        """The horizons, if they are the last of the `by` columns."""
        timed = self.kind == "binary" and self.horizon is None and "time" in self.design
        return tuple(dict.fromkeys(group[-1] for group in self.groups)) if timed and self.by else ()

    @property
    def contrasts(self) -> tuple[str, ...]:
        """With the one that summaries lead with first."""
        return contrasts_of(self.outcome_range)[::-1]


def untimed(about: Description) -> Description:
    """Without the column of times, or the horizon."""
    design = {role: name for role, name in about.design.items() if role != "time"}
    if not (count := len(about.times)):
        return replace(about, horizon=None, design=design)
    groups = tuple(group[:-1] for group in about.groups[::count])
    return replace(
        about, by=about.by[:-1], groups=groups, sizes=about.sizes[::count], design=design
    )


TIME = "time"
NO_EFFECT = {"difference": 0.0, "ratio": 1.0}
KEYS = ["method", "term", "level", "reference"]
NUMBERS = ["estimate", "lower", "upper", "conf_low", "conf_high"]
_OF_LIMITS = ["gamma", "gamma_conf", "null", "exposure_limit", "treatment_odds"]
RESERVED_COLUMNS = frozenset([*KEYS, *NUMBERS, *_OF_LIMITS])
