import pytest

from boundfit.graph import parse_graph
from tests.rbridge.hosts import NEEDS_R, run

pytestmark = NEEDS_R


@pytest.mark.parametrize(
    "text",
    [
        "{node graph} [latent]; {node graph} -> Y [lower=2/3, upper=2]; node <-> toString",
        'U -> "height in cm" [lower=1e-3, upper_neg=1e20]; U [selected]',
    ],
)
def test_what_to_dagitty_writes_survives_dagitty(text, tmp_path):
    graph = parse_graph(text)
    code = 'cat(as.character(dagitty::dagitty(Sys.getenv("GRAPH"))))'
    assert parse_graph(run("rpy2", code, tmp_path, GRAPH=graph.to_dagitty())) == graph
