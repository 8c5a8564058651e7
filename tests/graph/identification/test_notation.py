import pytest
from matplotlib.mathtext import MathTextParser

from boundfit.graph import Graph
from boundfit.graph.identification import factorise, identify
from tests.graph.identification.models import TWELVE


def front_door(treatment, mediator, outcome):
    graph = Graph([(treatment, mediator), (mediator, outcome)], [(treatment, outcome)])
    return identify(graph, treatment, outcome).formula


def test_the_front_door_formula_in_latex():
    assert front_door("A", "M1", "Y").latex == (
        r"p(Y \mid \mathrm{do}(a)) = \sum_{m_{1}} p(m_{1} \mid a)\, "
        r"\sum_{a'} p(a')\, p(Y \mid a', m_{1})"
    )


def test_words_keep_their_case_and_letters_do_when_lower_case_would_confuse_them():
    assert front_door("Smoking", "tar level", "Y").text == (
        'p(Y | do(Smoking)) = Σ_"tar level" p("tar level" | Smoking) '
        "Σ_Smoking' p(Smoking') p(Y | Smoking', \"tar level\")"
    )
    assert front_door("A", "a", "Y").text == "p(Y | do(A)) = Σ_a p(a | A) Σ_A' p(A') p(Y | A', a)"


def test_a_name_stays_text_in_latex():
    latex = front_door("A", r"\input{x}$_%", "Y").latex
    assert r"{\backslash \text{input}\{\text{x}\}\$\_\%}" in latex


@pytest.mark.parametrize("name", ["napkin", "dyad front-door"])
def test_latex_can_be_typeset(name):
    formulas = [identify(*TWELVE[name]).formula, *factorise(TWELVE[name][0]).equations]
    for formula in [*formulas, front_door("dose_mg", "50% {x}", "Y")]:
        assert MathTextParser("path").parse(f"${formula.latex}$").width > 0
