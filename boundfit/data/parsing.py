"""Turn a formula, or a list of covariates, into patsy's terms.

Columns enter patsy under aliases, so that a name such as `C`, `lambda` or `blood pressure` is
never read as code.
"""

import ast
import itertools
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from tokenize import TokenError
from typing import Any

import numpy as np

from boundfit.core.errors import InputError, did_you_mean
from boundfit.data.layout import matching_headers

MAX_FORMULA_LENGTH = 20_000
MAX_NESTING = 50
_RUN = 50
_STRING = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_TOKEN = re.compile(
    rf"""`(?P<ticked>[^`]*)`
    | \bQ\(\s*(?P<quoted>{_STRING}|\d+)\s*\)
    | {_STRING}
    | (?<![\w.])(?P<name>[^\W\d][\w.]*)(?P<applied>\s*(?:\(|=(?!=)))?""",
    re.VERBOSE,
)
_ALIAS = re.compile(r"\b_(?:column|labels)(\d+)_")
_CONSTANTS = {"np", "True", "False", "None", "Treatment", "Sum", "Poly", "Helmert", "Diff"}
_KEYWORDS = {"and", "or", "not", "in", "if", "else", "float", "int"}


def _offset(values: Any) -> Any:
    return values


FUNCTIONS = {"np": np, "log": np.log, "exp": np.exp, "sqrt": np.sqrt, "offset": _offset}


@dataclass(frozen=True)
class Terms:
    """A model's right-hand side. Each term is a tuple of Python expressions in aliases.

    Attributes
    ----------
    text
        The whole formula, as a user would write it.
    variables
        The columns on the right. `_column3_` is the fourth, and `_labels3_` is it as a factor.
    """

    text: str
    outcome: Hashable
    variables: tuple[Hashable, ...]
    terms: tuple[tuple[str, ...], ...]

    def positions_in(self, code: str) -> set[int]:
        return {int(position) for position in _ALIAS.findall(code)}

    def readable(self, code: str) -> str:
        return _ALIAS.sub(lambda match: str(self.variables[int(match[1])]), code)


def quoted(name: Hashable) -> str:
    return name if isinstance(name, str) and name.isidentifier() else f"`{name}`"


def terms_from_columns(
    outcome: Hashable, terms: Sequence[Sequence[Hashable]], factors: Iterable[Hashable] = ()
) -> Terms:
    """An intercept, and each tuple of columns as an interaction. `factors` are taken as labels."""
    variables = tuple(dict.fromkeys(name for term in terms for name in term))
    labelled = set(factors)
    alias = {
        name: f"_labels{index}_" if name in labelled else f"_column{index}_"
        for index, name in enumerate(variables)
    }
    right = " + ".join(":".join(map(quoted, term)) for term in terms) or "1"
    coded = [tuple(alias[name] for name in term) for term in terms]
    return Terms(f"{quoted(outcome)} ~ {right}", outcome, variables, ((), *coded))


def parse_formula(text: Any, columns: Iterable[Hashable], outcome: Hashable = None) -> Terms:
    """Read `y ~ ...`, or only its right-hand side if the outcome is named apart."""
    if not isinstance(text, str):
        raise InputError(f'formula must be text such as "y ~ a + age", not {text!r}.')
    if len(text) > MAX_FORMULA_LENGTH:
        raise InputError(
            f"The formula is longer than {MAX_FORMULA_LENGTH:,} characters. Use covariates=."
        )
    depths = itertools.accumulate((sign in "([{") - (sign in ")]}") for sign in text)
    if max(depths, default=0) > MAX_NESTING:
        raise InputError(f"The formula is too deeply nested: the limit is {MAX_NESTING} brackets.")
    names = {str(column): column for column in columns}
    found: list[Hashable] = []
    code = _TOKEN.sub(lambda match: _aliased(match, names, found), re.sub(r"\s*\n\s*", " ", text))
    left, tilde, right = code.partition("~")
    if not tilde:
        left, right = "", code
    if left.strip():
        named = _ALIAS.fullmatch(left.strip())
        if not named:
            raise InputError(
                f"The left of the formula {text!r} must be one column, because the bounds apply to "
                "the outcome as analysed. Make that a column, or use threshold= or event=."
            )
        if outcome is not None and not matching_headers([outcome], found[0]):
            raise InputError(f"outcome={outcome!r}, but the formula's outcome is {found[0]!r}.")
        outcome = found[0]
    elif outcome is None:
        raise InputError(f'The formula {text!r} has no outcome. Write it as "y ~ ...".')
    right = re.sub(r"\b(?:C|factor)\(\s*_column(\d+_\s*[,)])", r"C(_labels\1", right)
    right = re.sub(rf"({_STRING})|\^", lambda match: match[1] or "**", right)
    terms = _expand(right, Terms(text, outcome, tuple(found), ()))
    # A term may have been subtracted, and the outcome took the first alias.
    used = sorted({int(n) for term in terms for part in term for n in _ALIAS.findall(part)})

    def renumbered(part: str) -> str:
        return _ALIAS.sub(lambda m: m[0].replace(m[1], str(used.index(int(m[1])))), part)

    return Terms(
        " ".join(text.split()) if left.strip() else f"{quoted(outcome)} ~ {text.lstrip(' ~')}",
        outcome,
        tuple(found[position] for position in used),
        tuple(tuple(map(renumbered, term)) for term in terms),
    )


def _aliased(match: re.Match[str], names: dict[str, Hashable], found: list[Hashable]) -> str:
    name, method = match["name"] or match["ticked"], ""
    if match["quoted"]:
        name = re.sub(r"\\(.)", r"\1", re.sub(r"""^["']|["']$""", "", match["quoted"]))
    if name is None:
        return match[0]
    if match["name"] and (match["applied"] or name not in names):
        stem, dot, attribute = name.rpartition(".")
        if stem in names and stem != "np" and "(" in (match["applied"] or ""):
            name, method = stem, dot + attribute + match["applied"]
        elif match["applied"] or name.partition(".")[0] in _CONSTANTS | _KEYWORDS:
            return match[0]
    if name not in names and len(matching_headers(names, name)) == 1:
        names = {name: name}
    if name not in names:
        raise InputError(
            f"The formula names {name!r}, which is not a column of the data."
            + (did_you_mean(name, names) or " Put a name with spaces or signs in `backticks`.")
        )
    if names[name] not in found:
        found.append(names[name])
    return f"_column{found.index(names[name])}_{method}"


def _expand(right: str, context: Terms) -> list[tuple[str, ...]]:
    from patsy import ModelDesc, PatsyError
    from patsy.parse_formula import parse_formula as parse_tree

    try:
        tree = parse_tree(right)
        tree.args[-1] = _shallow(tree.args[-1])
        _refuse_misleading_operators(tree, context)
        description = ModelDesc.from_formula(tree)
        terms = [tuple(factor.code for factor in term.factors) for term in description.rhs_termlist]
        for part in {part for term in terms for part in term}:
            if part == ".":
                raise InputError("Name the terms in place of '.', or list them in covariates=.")
            ast.parse(part, mode="eval")
    except (PatsyError, SyntaxError, TokenError) as error:
        reason = error.message if isinstance(error, PatsyError) else "a term is malformed"
        raise InputError(
            f"The formula {context.text!r} cannot be read: {context.readable(reason)}. "
            'Join terms with +, as in "y ~ a + age + I(age**2) + C(site)".'
        ) from None
    except (RecursionError, MemoryError):
        raise InputError("The formula is too long or too deeply nested. Use covariates=.") from None
    if description.lhs_termlist:
        raise InputError(f"The formula {context.text!r} has more than one '~'.")
    return terms


def _shallow(node: Any) -> Any:
    """A long sum with its terms bracketed in runs, since patsy recurses once for each sign."""
    from patsy.infix_parser import ParseNode

    steps = []
    while node.type in ("+", "-") and len(node.args) == 2:
        steps.append(node)
        node = node.args[0]
    run = 0
    for step in reversed(steps):
        term = step.args[1]
        # Taking a term away, and the intercept's 0 and 1, depend on all that came before.
        plain = step.type == "+" and term.type in ("PYTHON_EXPR", ":", "*")
        if plain and 0 < run < _RUN:
            node.args[1] = ParseNode("+", step.token, [node.args[1], term], step.origin)
        else:
            node, run = ParseNode(step.type, step.token, [node, term], step.origin), 0
        run += plain
    return node


def _refuse_misleading_operators(tree: Any, context: Terms) -> None:
    """Refuse `age**2`, which is plain `age` to patsy, and expansions that would never finish."""

    def count_terms(node: Any) -> float:
        if not node.args:
            return 1
        sizes = [count_terms(argument) for argument in node.args]
        if node.type == "**" and node.args[1].type in ("NUMBER", "ONE"):
            base, power = node.args[0], node.args[1].token.extra
            if not base.args:
                name = context.readable(str(base.token.extra))
                raise InputError(
                    f"In a formula, {name}**{power} and {name}^{power} mean plain {name}. "
                    f"For the power, write I({name}**{power})."
                )
            return min(sizes[0], 1e6) ** min(float(power), sizes[0], 20)
        return (sizes[0] + 1) * (sizes[-1] + 1) - 1 if node.type in "*:" else sum(sizes)

    if count_terms(tree) > 100_000:
        raise InputError("The formula expands to too many terms. Use fewer interactions.")
