"""Expressions as plain text and as LaTeX."""

import re
import textwrap
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from boundfit.core.text import WIDTH
from boundfit.graph.identification.expressions import Factor, Part, Sum, Term
from boundfit.graph.identification.masks import Mask, members
from boundfit.graph.names import written

_LETTER = re.compile(r"([A-Za-z])([0-9]*)")
_DIGITS = re.compile(r"[0-9]+")
_SPECIAL = re.compile(r"[\\{}$&#%_^~<>|]")
_COMMANDS = {
    "\\": r"\backslash ",
    "^": r"\wedge ",
    "~": r"\sim ",
    "<": r"<",
    ">": r">",
    "|": r"\vert ",
}


@dataclass(frozen=True)
class _Style:
    name: Callable[[str], str]
    symbol: Callable[[str], str]
    bar: str
    do: str
    gap: str
    sum_of_one: str
    sum_of_many: str
    brackets: str
    fraction: str
    remark: str
    fraction_needs_brackets: bool


def _latex_name(name: str) -> str:
    if letter := _LETTER.fullmatch(name):
        return letter[1] + (f"_{{{letter[2]}}}" if letter[2] else "")
    # Special characters go between the pieces of text, where LaTeX and MathJax agree on them.
    pieces = re.split(f"({_SPECIAL.pattern})", name)
    marked = [
        _COMMANDS.get(piece, "\\" + piece) if index % 2 else rf"\text{{{piece}}}"
        for index, piece in enumerate(pieces)
        if piece
    ]
    return marked[0] if len(pieces) == 1 else "{" + "".join(marked) + "}"


def _latex_symbol(symbol: str) -> str:
    return _DIGITS.sub(r"_{\g<0>}", symbol.replace("ψ", r"\psi"))


_TEXT = _Style(
    written, str, " | ", "do", " ", "Σ_{} {}", "Σ_{{{}}} {}", "[{}]", "{} / {}", ", for any ", True
)
_LATEX = _Style(
    _latex_name,
    _latex_symbol,
    r" \mid ",
    r"\mathrm{do}",
    r"\, ",
    r"\sum_{{{}}} {}",
    r"\sum_{{{}}} {}",
    r"\left[{}\right]",
    r"\frac{{{}}}{{{}}}",
    r", \quad \text{for any } ",
    False,
)


def _natural(name: str) -> str:
    """A key that sorts X2 before X10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(12), name.casefold())


class _Writer:
    """Writes one formula. A node keeps its name; its value is the name in lower case if that is
    a single letter and is no other node's, and takes a prime inside a sum that reuses it.
    """

    def __init__(self, formula: "Formula", style: _Style) -> None:
        self.style = style
        self.formula = formula
        self.spellings = Counter(map(str.lower, formula.names))
        self.labels = [style.name(name) for name in formula.names]
        self.places = [_natural(name) for name in formula.names]
        self.uses = [0] * len(formula.names)
        for node in members(formula.left.scope):
            self.uses[node] = 1
        self.bind((formula.right.scope | formula.do) & ~formula.left.scope)

    def in_order(self, variables: Mask) -> list[int]:
        return sorted(members(variables), key=self.places.__getitem__)

    def bind(self, variables: Mask) -> list[int]:
        nodes = self.in_order(variables)
        for node in nodes:
            name = self.formula.names[node]
            if _LETTER.fullmatch(name) and self.spellings[name.lower()] == 1:
                name = name.lower()
            self.labels[node] = self.style.name(name) + "'" * self.uses[node]
            self.uses[node] += 1
        return nodes

    def listed(self, variables: Mask) -> str:
        return ", ".join([self.labels[node] for node in self.in_order(variables)])

    def factor(self, factor: Factor, do: Mask = 0) -> str:
        symbol = self.style.symbol(factor.symbol)
        given = f"{self.style.do}({self.listed(do)})" if do else self.listed(factor.given)
        arguments = self.listed(factor.of) + (self.style.bar + given if given else "")
        return f"{symbol}({arguments})" if arguments else symbol

    def sum(self, part: Sum) -> str:
        outer = self.labels.copy()
        nodes = self.bind(part.over)
        over = ",".join(self.labels[node] for node in nodes)
        pattern = self.style.sum_of_one if len(nodes) == 1 else self.style.sum_of_many
        text = pattern.format(over, self.term(part.term))
        self.labels = outer
        for node in nodes:
            self.uses[node] -= 1
        return text

    def product(self, parts: tuple[Part, ...]) -> str:
        texts = [self.sum(p) if isinstance(p, Sum) else self.factor(p) for p in parts]
        for index, part in enumerate(parts[:-1]):
            if isinstance(part, Sum):
                texts[index] = self.style.brackets.format(texts[index])
        return self.style.gap.join(texts) or "1"

    def term(self, term: Term) -> str:
        above = self.product(term.above)
        if not term.below:
            return above
        below = self.product(term.below)
        if self.style.fraction_needs_brackets:
            if term.above and isinstance(term.above[-1], Sum):
                above = self.style.brackets.format(above)
            if len(term.below) > 1 or isinstance(term.below[0], Sum):
                below = self.style.brackets.format(below)
        return self.style.fraction.format(above, below)

    def equation(self) -> str:
        formula = self.formula
        text = f"{self.factor(formula.left, formula.do)} = {self.term(formula.right)}"
        return text + (self.style.remark + self.listed(formula.spare) if formula.spare else "")


@dataclass(frozen=True, repr=False)
class Formula:
    """An equation between distributions, which prints as text and shows as LaTeX in a notebook.

    A sum reaches to the end of its bracket. A prime marks a second variable for the same node.

    Parameters
    ----------
    names
        The node that each variable's number stands for.
    left
        The distribution that the equation defines.
    right
        Its value, as an expression.
    do
        The variables that are set by intervention.
    """

    names: tuple[str, ...]
    left: Factor
    right: Term
    do: Mask = 0

    @cached_property
    def text(self) -> str:
        """The equation as plain text."""
        return _Writer(self, _TEXT).equation()

    @cached_property
    def latex(self) -> str:
        """The equation as LaTeX, without dollar signs."""
        return _Writer(self, _LATEX).equation()

    @property
    def spare(self) -> Mask:
        """The variables that appear on the right only."""
        return self.right.scope & ~(self.left.scope | self.do)

    @property
    def arbitrary(self) -> tuple[str, ...]:
        """The nodes that may take any value: if the graph is right, the result is the same."""
        return tuple(self.names[node] for node in members(self.spare))

    def __repr__(self) -> str:
        return wrapped_formula(self)

    def __str__(self) -> str:
        return self.text

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex}$"


_MOST_SYMBOLS_SHOWN = 400


GLUE = "\N{NO-BREAK SPACE}"


def unbroken(formula: Formula) -> str:
    """The text with no break inside a factor, or the formula's size if it would fill the screen."""
    size = formula.right.size + formula.left.scope.bit_count()
    if size > _MOST_SYMBOLS_SHOWN:
        return f"A formula of {size:,} symbols; .text and .latex hold all of it."

    def glued(factor: re.Match[str]) -> str:
        return factor[0].replace(" ", GLUE) if len(factor[0]) < WIDTH - 12 else factor[0]

    return re.sub(r"(Σ\S+ )*\w*\([^()]*\)", glued, formula.text)


def wrapped_formula(formula: Formula, indent: str = "") -> str:
    lines = textwrap.fill(
        unbroken(formula),
        WIDTH,
        initial_indent=indent,
        subsequent_indent=indent + "    ",
        break_on_hyphens=False,
    )
    return lines.replace(GLUE, " ")
