import doctest
import re
from pathlib import Path

import pytest


@pytest.mark.parametrize("name", ["eliciting-gamma.md", "plots.md", "reports.md"])
def test_the_guide_shows_what_the_code_prints(name):
    text = (Path(__file__).parents[2] / "docs" / name).read_text(encoding="utf-8")
    session = "".join(re.findall(r"```pycon\n(.*?)```", text, re.DOTALL))
    examples = doctest.DocTestParser().get_doctest(session, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted > 3
    assert not failed
