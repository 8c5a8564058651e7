import doctest
import re
from pathlib import Path


def test_the_interference_guide_shows_what_the_code_prints():
    text = (Path(__file__).parents[2] / "docs" / "interference.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```pycon\n(.*?)```", text, re.DOTALL)
    examples = "".join(blocks).replace("\n\n", "\n<BLANKLINE>\n")
    guide = doctest.DocTestParser().get_doctest(examples, {}, "interference.md", None, 0)
    assert doctest.DocTestRunner().run(guide) == (0, 12)
