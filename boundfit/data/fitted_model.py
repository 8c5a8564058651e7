"""A fitted statsmodels formula model, as the frame and the arguments that ask the same of it."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError
from boundfit.data.columns import read_column
from boundfit.data.formula import ModelMatrices, PatsyFormula, Setting
from boundfit.data.parsing import parse_formula
from boundfit.data.rows import Rows

_NAMES = re.compile(r"""Q\(\s*["'](.*?)["']\s*\)|`(.*?)`|([^\W\d]\w*)""")


def is_fitted_model(data: Any) -> bool:
    return type(data).__module__.startswith("statsmodels.") and hasattr(data, "model")


@dataclass(frozen=True)
class FittedFormula:
    """The model's own columns, knots and codings. `frame` holds the rows that it used."""

    text: str
    outcome: Hashable
    variables: tuple[Hashable, ...]
    specification: Any = field(repr=False, compare=False)
    frame: pd.DataFrame = field(repr=False, compare=False)
    exog: Array = field(repr=False, compare=False)
    has_offset: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        """patsy's objects do not pickle, so a copy reads the text for itself if it needs to."""
        return _Reread, (self.text, self.outcome, self.variables)

    def matrices(
        self, rows: Rows, settings: Sequence[Setting], target: pd.DataFrame | None = None
    ) -> ModelMatrices:
        example = np.empty(len(rows.frame), dtype=int)
        example[rows.merged_into] = rows.kept
        observed = self.exog[example]
        some = example[: max(len(example) // 2, 1)][:200]
        if not np.allclose(self._built(self.frame.iloc[some]), self.exog[some]):
            raise InputError(
                f"A term of {self.text!r} depends on other rows, or its frame has changed.",
                "Store such a term as a column, and fit the model again.",
            )
        frame = self.frame.iloc[example] if target is None else self._as_given(target)
        built = [
            self._built(frame.assign(**self._as_given(pd.DataFrame([each])).iloc[0]))
            for each in settings
        ]
        averaged = observed if target is None else built[0]
        changed = np.flatnonzero(np.any([(each != averaged).any(axis=0) for each in built], axis=0))
        names, offsets = list(self.specification.column_names), [np.zeros(len(frame))] * len(built)
        return ModelMatrices(
            names,
            observed,
            np.zeros(len(observed)),
            averaged,
            changed,
            [each[:, changed] for each in built],
            offsets,
        )

    def _as_given(self, read: pd.DataFrame) -> pd.DataFrame:
        """Values as the model's frame held them, before they were read."""
        given = read.copy()
        for name in (name for name in read if self.frame[name].dtype.kind not in "if"):
            own = self.frame[name].drop_duplicates()
            given[name] = (
                read[name].astype(object).map(dict(zip(read_column(own), own, strict=True)))
            )
        return given

    def _built(self, frame: pd.DataFrame) -> Array:
        try:
            if hasattr(self.specification, "get_model_matrix"):
                return np.asarray(self.specification.get_model_matrix(frame), dtype=float)
            from patsy import build_design_matrices

            return np.asarray(build_design_matrices([self.specification], frame, "raise")[0])
        # A formula is the user's own code, so it can raise anything.
        except Exception as error:
            raise InputError(
                f"The model {self.text!r} cannot predict: {str(error).splitlines()[0]}.",
                "Make every variable a column of its frame, and fit it again.",
            ) from None


@dataclass(frozen=True)
class _Reread:
    text: str
    outcome: Hashable
    variables: tuple[Hashable, ...]
    has_offset: bool = False

    def matrices(self, rows: Rows, *where: Any) -> ModelMatrices:
        terms = parse_formula("~" + self.text.partition("~")[2], rows.frame.columns, self.outcome)
        return replace(PatsyFormula.of(terms), text=self.text).matrices(rows, *where)


def from_fitted_model(fit: Any) -> tuple[pd.DataFrame, dict[str, Any]]:
    model = fit.model
    family, data = _family(fit), model.data
    specification = getattr(data, "model_spec", None) or getattr(data, "design_info", None)
    if specification is None or not isinstance(getattr(data, "frame", None), pd.DataFrame):
        raise InputError(
            "The model has no formula and pandas frame, so its treatment cannot be changed.",
            "Fit it with statsmodels.formula.api, or give its frame and formula=.",
        )
    frame, used = data.frame, data.row_labels
    if frame.index.is_unique:
        frame = frame.loc[used]
    elif len(
        frame := frame.iloc[
            np.setdiff1d(np.arange(len(frame)), getattr(data, "missing_row_idx", None) or [])
        ]
    ) != len(used):
        raise InputError("The model's frame repeats its index. Fit it again after reset_index().")
    left, _, right = str(model.formula).partition("~")
    written = {next(filter(None, found), "") for found in _NAMES.findall(right)}
    variables = tuple(name for name in frame.columns if name in written)
    names = np.atleast_1d(model.endog_names)
    outcome = next((name for name in frame.columns if name == names[0]), str(names[0]))
    frame = frame.reset_index(drop=True)
    arguments: dict[str, Any] = {"family": family}
    arguments["formula"] = FittedFormula(
        f"{left.strip()} ~ {right.strip()}",
        outcome,
        variables,
        specification,
        frame[list(variables)],
        np.asarray(model.exog),
    )
    offset = sum(
        np.asarray(part)
        for name in ("offset", "exposure")
        if (part := getattr(model, name, None)) is not None
    )
    columns: dict[str, Any] = {
        "weights": getattr(model, "var_weights", getattr(model, "weights", 1)),
        "frequency": getattr(model, "freq_weights", 1) * getattr(model, "n_trials", 1),
        "offset": offset,
        "cluster": _clusters(fit),
    }
    if np.any(columns["frequency"] % 1):
        columns |= {"weights": columns["weights"] * columns["frequency"], "frequency": 1}
    added = {outcome: model.endog}
    for role, values in columns.items():
        if np.ndim(values) and (np.ptp(values) or np.ravel(values)[0] != (role != "offset")):
            arguments[role] = f"(the model's {role})"
            added[arguments[role]] = np.asarray(values)
    return frame.assign(**added), arguments


def _family(fit: Any) -> Any:
    from statsmodels.genmod import families

    kind = type(fit.model).__name__
    known = {"OLS": "gaussian", "WLS": "gaussian", "Logit": "binomial", "Poisson": "poisson"}
    known["Probit"] = families.Binomial(families.links.Probit())
    penalised = re.search("Regularized|^L1", type(fit).__name__) or hasattr(fit, "constraints")
    if penalised or kind not in (*known, "GLM"):
        raise InputError(
            f"A {'penalised or constrained ' * bool(penalised)}{kind} model cannot be refitted "
            "here; a GLM, OLS, WLS, Logit, Probit or Poisson can.",
            "Give its frame and formula=, with cluster= for groups, or time= for follow-up.",
        )
    return known.get(kind) or fit.model.family


def _clusters(fit: Any) -> Array | int:
    if getattr(fit, "cov_type", None) != "cluster":
        return 1
    groups = np.asarray(fit.cov_kwds["groups"])
    if groups.size != len(fit.model.endog):
        raise InputError(
            "The model is clustered in two ways. Give its frame, formula= and one cluster=."
        )
    return pd.factorize(groups.ravel())[0]
