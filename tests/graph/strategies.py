"""Arbitrary graphs, with awkward names, for round trips."""

import itertools
import math

from hypothesis import strategies as st

from boundfit.graph import EdgeBounds, Graph, Layout
from boundfit.graph.core import ROLES

_letters = st.sampled_from('ab1 ."\\#->{}[];,=$é') | st.characters(exclude_categories=["Cc", "Cs"])
_names = st.sampled_from(
    ["graph", "node", "node.", "edge", "dag", "strict", "bb", "1.5", "a.txt"]
) | st.text(_letters, min_size=1, max_size=5).filter(
    lambda name: name.strip() and not name.endswith("\\")
)
_lowers, _uppers = st.floats(0, 1, exclude_max=True), st.floats(1, math.inf, exclude_min=True)
_bounds = st.builds(EdgeBounds, st.floats(0, 1), st.floats(1, math.inf), _lowers, _uppers)
_points = st.tuples(st.floats(-1e20, 1e20), st.floats(-5, 5))


@st.composite
def graphs(draw):
    nodes = draw(st.lists(_names, min_size=2, max_size=5, unique=True))
    pairs = st.lists(st.sampled_from(list(itertools.combinations(nodes, 2))), max_size=3)
    arrows = draw(pairs)
    return Graph(
        arrows,
        draw(pairs),
        draw(pairs),
        nodes=nodes,
        bounds={arrow: draw(_bounds) for arrow in arrows},
        layout=Layout(
            draw(st.dictionaries(st.sampled_from(nodes), _points, max_size=2)),
            {(tail, "->", head): draw(_points) for tail, head in arrows[:1]},
            notes={nodes[0]: (("label", nodes[1]),)},
        ),
        **{role: draw(st.lists(st.sampled_from(nodes), max_size=1)) for role in ROLES},
    )
