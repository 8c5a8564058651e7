import doctest
import re
from pathlib import Path


def test_the_guide_shows_what_the_code_prints():
    guide = Path(__file__).parents[2] / "docs" / "estimating-gamma.md"
    blocks = re.findall(r"```pycon\n(.*?)```", guide.read_text(encoding="utf-8"), re.DOTALL)
    session = "".join(blocks).replace("\n\n", "\n<BLANKLINE>\n")
    examples = doctest.DocTestParser().get_doctest(session, {}, guide.name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted > 10
    assert not failed
