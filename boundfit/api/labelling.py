"""Read `labels=`, which names the columns, their levels and the unit of time."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from boundfit.core.errors import InputError, did_you_mean
from boundfit.data.columns import levels_of
from boundfit.data.layout import matching_headers
from boundfit.data.study import Study
from boundfit.data.variables import match_level
from boundfit.presentation.description import Description
from boundfit.presentation.phrases import value_text


def read_labels(given: Any, study: Study, data: Any) -> dict[str, str]:
    """By "column" or "column = level"."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise InputError(
            'labels must map columns to names, as in {"qsmk": "quitting", "qsmk = 1": "quit"}.'
        )
    known = pd.Index([*study.rows.frame.columns, *study.rows.design_names.values()]).unique()
    labels, columns = {}, pd.Index(getattr(data, "column_names", None) or list(data.columns))
    for key, label in given.items():
        name, levels = key, label if isinstance(label, Mapping) else {None: label}
        if isinstance(key, str) and "=" in key and not matching_headers(columns, key):
            name, _, value = (part.strip() for part in key.partition("="))
            levels = {value: label}
        if not (found := matching_headers(known, name)):
            if matching_headers(columns, name):
                continue
            raise InputError(
                f"labels has {name!r}, which is not a column.{did_you_mean(name, columns)}"
            )
        for level, text in levels.items():
            if not isinstance(text, str) or not text.strip():
                raise InputError(f"The label of {key!r} must be text, not {text!r}.")
            labels[_key(study, found[0], level)] = " ".join(text.split())
    return labels


def _key(study: Study, name: Any, level: Any) -> str:
    if level is None or name not in study.rows.frame:
        return str(name)
    levels = levels_of(study.rows.frame[name])
    if study.treatment.names == (name,):
        levels = [*dict.fromkeys([*study.treatment.labels, *levels])]
    by_text = {value_text(each): each for each in levels}
    return f"{name} = {value_text(match_level(by_text.get(level, level), levels, 'labels', name))}"


def labelled(about: Description, labels: dict[str, str]) -> Description:
    """The estimators' notes know the data's own names, so their levels are replaced here."""
    if not labels:
        return about
    levels = sorted((key for key in labels if " = " in key), key=len, reverse=True)
    spelt = "|".join(re.escape(key).replace(r"\ =\ ", " = '?") + "'?" for key in levels)
    pattern = re.compile(rf"(?<!\w)((?:people|nobody) with )?({spelt or '(?!)'})(?!\w|\.\d)")

    def worded(found: re.Match[str]) -> str:
        who, level = found.groups()
        label = labels.get(level) or labels.get(level.replace("'", ""), level)
        return f"{who.split()[0]} in the “{label}” group" if who else label

    model, unit = about.model, labels.get(about.design.get("time", ""))
    for joiner in (" + ", " × "):
        if (
            about.covariates
            and "~" not in model
            and model.endswith(own := joiner.join(about.covariates))
        ):
            model = model.removesuffix(own) + joiner.join(
                labels.get(n, n) for n in about.covariates
            )
            break
    if unit and about.measure == "rate":
        unit = f"{str(about.unit).split()[0]} {unit}"
    return replace(
        about,
        labels=labels,
        model=model,
        unit=unit or about.unit,
        notes=tuple(pattern.sub(worded, note) for note in about.notes),
    )
