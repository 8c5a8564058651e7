"""Messages, summaries and help in R's spelling."""

import re
import textwrap
from collections.abc import Collection

from boundfit.core.text import WIDTH
from boundfit.rbridge.catalogue import RENAMED

# Advice that names a Python library, and what serves in R. A space also matches a line break.
_ADVICE = {
    "a pandas DataFrame": "a data frame",
    "pandas.DataFrame(...) or its own .to_pandas()": "as.data.frame()",
    "with NaN (read_csv has na_values=)": "with NA (read.csv has na.strings=)",
    "read_csv has decimal=, thousands=, na_values= and parse_dates=": (
        "read.csv has dec=, na.strings= and colClasses="
    ),
    "read_csv has sep=": "read.csv has sep=",
    # read.csv turns a wrong separator into dots, so the two mistakes look alike.
    "header row (read_csv has skiprows=)": "separator or header row (read.csv has sep= and skip=)",
    "censored=[]": "censored=character()",
    '.astype("category")': "factor()",
    "pandas.to_numeric": "as.numeric(as.character(x))",
    "Say which one is the event with event=.": (
        "Say which one is the event with event=. If they are haven's labels for a score, set any "
        "code that means missing to NA, and then use haven::zap_labels()."
    ),
    "pandas.to_datetime": "as.Date()",
    "pandas.qcut": "cut()",
    "pandas.cut": "cut()",
    "ordered categorical": "ordered factor",
    "a statsmodels family": "a family such as Gamma(link = log)",
    '"auto" or a scikit-learn estimator with fit and predict': 'a name such as "auto" or "forest"',
    "with bs() for a spline": "with splines::ns() for a spline",
    " Style it through the axes that it returns.": " Style it by adding ggplot2 layers.",
    " Graph.from_networkx converts a networkx graph.": "",
    "a networkx graph or a list of pairs": "or a data frame or list of pairs",
    "a networkx graph, a data frame with one row for each tie, or a sparse": (
        "a data frame with one row for each tie, or an"
    ),
    " (networkx has add_nodes_from)": "",
    "graph.to_undirected(), or matrix.maximum(matrix.T),": "(m + t(m)) > 0",
    "Pass id=data.index for the first, or data.reset_index(drop=True) for the second": (
        "Pass id = rownames(data) for the first, or set rownames(data) <- NULL for the second"
    ),
    "the data's index": "the data's row names",
    "{('U', 'Y'): (1, 2)}": 'data.frame(from = "U", to = "Y", lower = 1, upper = 2)',
    " .diagnostics": " diagnostics(fit)",
    ".text and .latex": "$text and $latex",
    "its .gamma": "its $gamma",
    ", unless it is an estimator,": "",
    "not NoneType": "not NULL",
    "not dict": "not a list",
    "not DataFrame": "not a data frame",
    "not int.": "not a number.",
    "not float.": "not a number.",
    "or None": "or NULL",
    "not None": "not NULL",
    "not nan.": "not NA.",
    "not inf.": "not Inf.",
    " nan is not a column": " NA is not a column",
}
_QUOTED = r"""(?<!\w)(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""
_ATOM = rf"(?:{_QUOTED}|-?\d[\d.]*(?:e[+-]?\d+)?|-?inf|nan|True|False|None|c\([^()]*\))"
_ITEMS = rf"{_ATOM}(?:, {_ATOM})*"
_ENTRIES = rf"{_QUOTED}: (?:{_ATOM}|\({_ITEMS}\))"
# A pair is code only where it is given as a value; elsewhere it is an interval or a point.
_AS_VALUE = r"(?:(?<==)|(?<=such as )|(?<=not )|(?<=has ))"
_CONTAINER = re.compile(
    rf"{_AS_VALUE}(?:\[\({_ITEMS}\)(?:, \({_ITEMS}\))*\]|\[{_ITEMS}\]|\({_ITEMS},?\))"
    rf"|\{{{_ENTRIES}(?:, {_ENTRIES})*\}}|{_QUOTED}"
)
_CONSTANTS = {"True": "TRUE", "False": "FALSE", "None": "NULL", "inf": "Inf", "nan": "NA"}
_TAKING_A_FIT = r"(?<![\w.])(tidy|tipping_point|benchmark|to_json|report)\(\)"


def in_r(text: str, own_words: Collection[str] = ()) -> str:
    """Respell our text. What is quoted, or is among the user's `own_words`, stays as it is."""
    for python, r in _ADVICE.items():
        text = re.sub(re.escape(python).replace(r"\ ", r"\s"), r, text)
    text = re.sub(
        r"df\.groupby\(\[(.*?), (.*?)\]\)\.ngroup\(\)", r"paste(df[[\1]], df[[\2]])", text
    )

    def split(found: re.Match[str]) -> str:
        name = f"X{found[1]}" if f"X{found[1]}" in own_words else found[1]
        return f"Filter(function(part) part[['{name}']][1] != 0, split(df, df[['{name}']]))"

    text = re.sub(r"\[part for m, part in df\.groupby\('(.*?)'\) if int\(m\) > 0\]", split, text)
    text = re.sub(r"(?<=the fit's benchmark)\(\)", "", text)
    text = re.sub(_TAKING_A_FIT, r"\1(fit)", text)
    text = re.sub(rf"\b({'|'.join(RENAMED)})(?=\(\))", lambda found: RENAMED[found[1]], text)
    text = _CONTAINER.sub(lambda found: _container(found[0]), text)

    def constant(found: re.Match[str]) -> str:
        return found[0] if found[0] in own_words else _CONSTANTS.get(found[0], found[0])

    return re.sub(rf"{_QUOTED}|\b(?:True|False)\b", constant, text)


def summary_in_r(text: str, own_words: Collection[str] = ()) -> str:
    """As `in_r`, rewrapping any paragraph of prose that the new spelling made too wide."""
    blocks = []
    for old in text.split("\n\n"):
        new = in_r(old, own_words)
        if new != old and max(map(len, new.split("\n"))) > WIDTH and "  " not in new:
            new = textwrap.fill(new, WIDTH, break_on_hyphens=False)
        blocks.append(new)
    return "\n\n".join(blocks)


def _container(code: str) -> str:
    """A list, tuple or dict of constants as R writes it."""
    if code[0] in "'\"":
        return code
    nested = code[0] == "{" or code[1] == "("
    symbols = {"(": "c(", ",)": ")", ": ": " = ", "]": ")", "}": ")", **_CONSTANTS}
    symbols |= dict.fromkeys("[{", "list(" if nested else "c(")
    tokens = rf"{_QUOTED}|,\)|: |[\[\]{{}}(]|[A-Za-z]+"
    return re.sub(tokens, lambda found: symbols.get(found[0], found[0]), code)
