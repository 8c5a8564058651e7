"""`estimate_effect`: from a graph and a data frame to E(Y | do(a)), by the identified formula."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boundfit.api.assembly import describe_rows
from boundfit.core.arguments import one_of, real_number
from boundfit.core.arrays import Array
from boundfit.core.errors import (
    InputError,
    NotEstimableError,
    listed,
    warn,
)
from boundfit.core.families import read_family
from boundfit.data.codes import code_notes
from boundfit.data.columns import (
    levels_of,
    require_frame,
)
from boundfit.data.design_checks import refuse_inverse_propensities, refuse_outcome_strata
from boundfit.data.layout import with_headers
from boundfit.data.roles import Request, Roles, columns_of_nodes
from boundfit.data.rows import Rows
from boundfit.data.variables import Outcome, dose_within, match_level
from boundfit.estimators.functional.cells import Setting, cell_text
from boundfit.estimators.functional.regression import Regressions
from boundfit.estimators.functional.stages import Stage, stages_of
from boundfit.estimators.functional.tables import Tables
from boundfit.estimators.functional.terms import is_continuous
from boundfit.graph import Graph, as_graph
from boundfit.graph.identification import Formula, Identification, identify
from boundfit.graph.identification.masks import members
from boundfit.graph.names import as_name
from boundfit.inference.effects import ArmEstimate, Comparison
from boundfit.inference.resampling import Inference, resample
from boundfit.limits.assumption import Assumption
from boundfit.limits.methods import Method
from boundfit.results.identified import Estimate, IdentifiedEffect


def estimate_effect(
    data: pd.DataFrame,
    graph: Graph | str,
    *,
    treatment: Mapping[Any, Any],
    outcome: str | int | None = None,
    reference: Mapping[Any, Any] | None = None,
    event: Any = None,
    threshold: float | None = None,
    method: str = "auto",
    formulas: Mapping[Any, str] | None = None,
    family: Any = None,
    weights: Any = None,
    frequency: Any = None,
    cluster: Any = None,
    strata: Any = None,
    missing: str = "raise",
    n_boot: int = 2000,
    conf_level: float = 0.95,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> IdentifiedEffect:
    """Estimate E(Y | do(a)) by the formula that `identify` finds, with a bootstrap interval.

    Parameters
    ----------
    data
        One row for each independent copy of the graph: a person, or a dyad if the graph is a
        dyad's. Each node in the formula needs a column of its name.
    graph
        A DAG, ADMG, chain graph or segregated graph, or its text.
    treatment
        The value to which each treatment node is set, such as `{"A": 1}`.
    outcome
        One node; by default, the graph's `[outcome]`.
    reference
        Other values for the same nodes. The result then has a `difference` and a `ratio`.
    event
        The outcome's label that counts, if it has labels.
    threshold
        Analyse the risk that the outcome is above this value.
    method
        "tables" puts observed frequencies and cell means in the formula. "regression" puts fitted
        models in it, and serves any formula without a ratio, such as the back-door and front-door
        formulas. "auto" uses regression if a variable other than the outcome is a number with more
        than ten values, or if `formulas` or `family` is given.
    formulas
        The terms of the regression for the outcome or a mediator, such as
        `{"Y": "A * M + bs(age, df=4)"}`. By default each model finds the curves and
        interactions that it needs. A stated one is checked for them.
    family
        The outcome's model: "binomial", "poisson", "gaussian", "gamma" or a statsmodels family.
        By default it is logistic for an event, log-linear for a nonnegative outcome, and otherwise
        linear. Naming it states the models:
        main effects, and the treatments' interactions if there are data enough.
    weights
        A column of sampling weights.
    frequency
        A column that counts how many identical observations each row stands for.
    cluster
        A column of groups that were sampled whole, and are resampled whole.
    strata
        A column of the strata that were sampled separately.
    missing
        "raise", or "drop" to use only the complete rows.
    n_boot
        The number of bootstrap replicates; 0 for no intervals.
    conf_level
        The intervals' level.
    seed
        Makes the intervals repeatable.
    n_jobs
        The number of processes; by default, all cores for a large job.
    progress
        Whether to show a progress bar; by default, for a long job only.

    Examples
    --------
    >>> effect = estimate_effect(
    ...     df, "A -> M -> Y; A <-> Y", treatment={"A": 1}, reference={"A": 0}, outcome="Y"
    ... )  # doctest: +SKIP
    >>> effect.estimate, effect.difference  # doctest: +SKIP
    """
    data = require_frame(data)
    inference = Inference.checked(n_boot, conf_level, seed, n_jobs, progress)
    asked = _asked(treatment, reference)
    identification, formula = _identified(as_graph(graph), list(asked[0]), outcome)
    (target,) = identification.outcome
    modelled = formulas is not None or family is not None
    if one_of(method, "method", ("auto", "tables", "regression")) == "tables" and modelled:
        raise InputError('method="tables" fits no model, so it takes no formulas= or family=.')

    request = Request(
        treatment=list(asked[0]),
        outcome=target,
        family=read_family(family),
        levels=[list(setting.values()) for setting in asked],
        event=event,
        threshold=threshold,
        unbounded=True,
        weights=weights,
        frequency=frequency,
        cluster=cluster,
        strata=strata,
        missing=missing,
    )

    def read(nodes: list[str]) -> Rows:
        used = dict.fromkeys([*asked[0], *nodes])
        table = with_headers(data, used)
        columns_of_nodes(table, used)
        others = [node for node in nodes if node not in (target, *asked[0])]
        return Roles.of(table, replace(request, covariates=others)).rows()

    rows = read(_nodes_in(formula))
    plan = None
    if method != "tables":
        plan = _regressions_for(identification, rows.frame, method == "regression" or modelled)
    if plan is not None and plan[0] is not formula:
        formula = plan[0]
        rows = read(_nodes_in(formula))
    described, y = request.code_outcome(rows.frame[target])
    refuse_outcome_strata(rows, y)
    for node in asked[0]:
        if not is_continuous(rows.frame[node]):
            refuse_inverse_propensities(data, rows, pd.factorize(rows.frame[node])[0])
    settings = [
        {
            node: _value(rows.frame[node], value, name, plan is not None)
            for node, value in given.items()
        }
        for name, given in zip(("treatment", "reference"), asked, strict=False)
    ]
    if settings[1:] == settings[:1]:
        raise InputError("reference is the same as treatment. Give it other values, or omit it.")

    estimator: Tables | Regressions
    if plan is None:
        estimator = _tables(identification, formula, rows, y, settings)
    else:
        known = [*identification.graph.nodes, *map(str, data.columns)]
        borrow = method == "regression"
        estimator = Regressions(
            plan[1], rows, described, y, settings, formulas, request.family, known, borrow
        )
    replicates = resample(estimator, rows.sampling, inference)
    if inference.n_boot:
        _check_spread(estimator, replicates, y.std() / np.sqrt(rows.people), target, settings)
    means, difference, ratio = _with_intervals(estimator, replicates, described, conf_level)
    about = describe_rows(
        rows,
        described,
        inference,
        treatment=tuple(settings[0]),
        levels=tuple(map(_label, settings)),
        reference=len(settings) - 1,
        model="; ".join(estimator.models.values()) or "observed frequencies",
        n=rows.people,
        notes=(*estimator.notes, *_dropped(rows), *code_notes(rows.frame)),
        doubts=estimator.doubts if isinstance(estimator, Regressions) else (),
        sizes=(_sizes(rows, settings),),
    )
    return IdentifiedEffect(
        about,
        Assumption(None, graph=identification.graph.to_dagitty()),
        identification=identification,
        formula=formula,
        outcome=described,
        settings=tuple(settings),
        means=means,
        difference=difference,
        ratio=ratio,
        method="tables" if plan is None else "regression",
        models=estimator.models,
        replicates=replicates,
    )


def _asked(treatment: Any, reference: Any) -> list[dict[str, Any]]:
    """The settings as the user gave them, by node name and in the treatment's order."""
    given = {"treatment": treatment} | ({} if reference is None else {"reference": reference})
    asked: list[dict[str, Any]] = []
    for name, setting in given.items():
        if not (isinstance(setting, Mapping | pd.Series) and len(setting)):
            node = next(iter(asked[0])) if asked else setting if isinstance(setting, str) else "A"
            raise InputError(
                f"{name} must give a value for each treatment node, such as "
                f"{name}={{{node!r}: {int(name == 'treatment')}}}, not {setting!r}."
            )
        asked.append({as_name(node): value for node, value in setting.items()})
    if asked[-1].keys() != asked[0].keys():
        raise InputError(
            f"reference must set the same nodes as treatment, {listed(asked[0])}, "
            f"but it sets {listed(asked[-1])}."
        )
    return [{node: setting[node] for node in asked[0]} for setting in asked]


def _identified(graph: Graph, treatment: list[str], outcome: Any) -> tuple[Identification, Formula]:
    identification = identify(graph, treatment, outcome)
    if len(identification.outcome) > 1:
        raise InputError(
            f"A mean is of one outcome, but there are {listed(identification.outcome)}. "
            "Choose one with outcome=."
        )
    if identification.formula is None:
        raise NotEstimableError(repr(identification))
    return identification, identification.formula


def _nodes_in(formula: Formula) -> list[str]:
    used = 0
    for factor in formula.right.factors():
        used |= factor.scope
    return [formula.names[node] for node in members(used)]


def _regressions_for(
    identification: Identification, frame: pd.DataFrame, wanted: bool
) -> tuple[Formula, list[Stage]] | None:
    """The formula to fit and its regressions, or None if tables are to be used."""
    others = frame.drop(columns=list(identification.outcome))
    continuous = [name for name, column in others.items() if is_continuous(column)]
    if not (wanted or continuous):
        return None
    if (plan := stages_of(identification)) is not None:
        return plan
    if wanted:
        raise InputError(
            f"Regression cannot evaluate {identification.formula}. Leave out method=, formulas= "
            "and family= to use observed frequencies."
        )
    if measured := [name for name in continuous if (frame[name] % 1).any()]:
        raise NotEstimableError(
            f"Regression cannot evaluate {identification.formula}, and frequencies cannot either, "
            f"because {listed(measured)} is continuous. Group its values, as with pandas.qcut."
        )
    return None


def _tables(
    identification: Identification,
    formula: Formula,
    rows: Rows,
    y: Array,
    settings: Sequence[Setting],
) -> Tables:
    try:
        return Tables(formula, rows.frame, y, rows.sampling, settings)
    except NotEstimableError as error:
        borrow = ', or use method="regression" to borrow from the other cells'
        way_out = f"Merge rare levels{borrow if stages_of(identification) else ''}."
        raise NotEstimableError(error.cause, way_out) from None


def _value(column: pd.Series, given: Any, argument: str, by_regression: bool) -> Any:
    """The level that the user means, or for a regression any dose within the data's range."""
    if not (by_regression and is_continuous(column)):
        return match_level(given, levels_of(column), argument, column.name)
    dose = real_number(given, f"The value of {column.name!r} in {argument}")
    return dose_within(dose, column.name, column.min(), column.max(), "a value")


def _check_spread(
    estimator: Tables | Regressions,
    replicates: Array,
    usual_error: float,
    outcome: str,
    settings: Sequence[Setting],
) -> None:
    """Reweighting one cluster, or rows that all have one outcome, hides their uncertainty."""
    for draws, setting in zip(replicates.T, settings, strict=True):
        if not draws.std() > 1e-3 * usual_error:
            raise NotEstimableError(
                f"No interval would be honest: the rows that tell of {cell_text(setting)} all have "
                f"the same {outcome!r}, or are one cluster. Use n_boot=0 for the estimate alone."
            )
    if isinstance(estimator, Tables) and estimator.thin_cell:
        warn(f"The interval may be too narrow: {estimator.thin_cell}. Merge rare levels.")


def _with_intervals(
    estimator: Tables | Regressions, replicates: Array, outcome: Outcome, conf_level: float
) -> tuple[tuple[Estimate, ...], Estimate | None, Estimate | None]:
    """The means, and with a reference their difference and ratio."""
    span = outcome.range if estimator.respects_range else (-np.inf, np.inf)
    values, correction = np.vstack([estimator.estimates, replicates]).T, estimator.correction
    arms = [[ArmEstimate.point(mean, correction)] for mean in values]
    comparison = Comparison(arms, len(arms) - 1, span, conf_level, correction.df)

    def found(term: str, level: int = 0) -> Estimate:
        (effect,) = comparison.effects(Method.IDENTIFIED, only=(term, level))
        return Estimate(effect.estimate, *(float(limit[0]) for limit in effect.limits))

    means = tuple(found("mean", level) for level in range(len(arms)))
    if len(means) == 1:
        return means, None, None
    has_ratio = outcome.range[0] >= 0 and (values > 0).all()
    return means, found("difference"), found("ratio") if has_ratio else None


def _dropped(rows: Rows) -> list[str]:
    if not rows.missing:
        return []
    counts = ", ".join(f"{count:,} lack {name}" for name, count in rows.missing.items())
    return [f"{len(rows.kept):,} of {rows.n_given:,} rows were used; {counts}."]


def _label(setting: Setting) -> Any:
    if len(setting) == 1:
        return next(iter(setting.values()))
    return ", ".join(f"{node}={value}" for node, value in setting.items())


def _sizes(rows: Rows, settings: Sequence[Setting]) -> tuple[int, ...]:
    """For each setting, the fewest people who took one of its discrete treatments' values."""

    def took(node: str, value: Any) -> int:
        column = rows.frame[node]
        return (
            rows.people
            if is_continuous(column)
            else int(rows.sampling.frequency @ (column == value))
        )

    return tuple(min(took(*pair) for pair in setting.items()) for setting in settings)
