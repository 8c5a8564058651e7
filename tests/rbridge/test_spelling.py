import pytest

from boundfit.rbridge.spelling import in_r, summary_in_r


@pytest.mark.parametrize(
    ("python", "r"),
    [
        ("must be True, False or None, not nan.", "must be TRUE, FALSE or NULL, not NA."),
        ("write bounds=(0.5, 1).", "write bounds=c(0.5, 1)."),
        ("such as ['A', '[M]'], not (2, inf).", "such as c('A', '[M]'), not c(2, Inf)."),
        ("such as [(1, 2), (2, 3)]", "such as list(c(1, 2), c(2, 3))"),
        ("as in {'u': (0, 10)}.", "as in list('u' = c(0, 10))."),
        ("the fit's\nrows: tidy() has all", "the fit's\nrows: tidy(fit) has all"),
        ("see\n   .diagnostics.", "see\n   diagnostics(fit)."),
        ("pass censored=[] if", "pass censored=character() if"),
        (
            "0: [part for m, part in df.groupby('.imp') if int(m) > 0].",
            "0: Filter(function(part) part[['.imp']][1] != 0, split(df, df[['.imp']])).",
        ),
        ("make it an ordered\ncategorical", "make it an ordered factor"),
    ],
)
def test_python_is_respelled(python, r):
    assert in_r(python) == r


@pytest.mark.parametrize(
    "text",
    [
        "Column 'True' holds 'x=(1, 2)' and \"False\".",
        "The edges with bounds (1, 1) leave no bias.",
        "exercise = None",
        "U -> Y [lower=1, upper=2]",
    ],
)
def test_names_levels_and_intervals_are_left_alone(text):
    assert in_r(text) == text


def test_a_users_own_word_is_kept():
    assert in_r("a = True vs False", {"True"}) == "a = True vs FALSE"


def test_a_summary_still_fits_its_width():
    line = "tidy() " + "word " * 14 + "end"
    assert len(line) == 80
    assert max(map(len, summary_in_r(line).splitlines())) <= 80
