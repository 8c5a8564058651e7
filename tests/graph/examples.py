"""VanderWeele and Tan's two examples, and graphs with very many paths."""

from boundfit.graph import Graph

# The bounds on V1 -> V3, V3 -> Y and V2 -> Y are ours; the paper's text gives only their signs.
EXAMPLE_1 = """dag {
    A [exposure]  Y [outcome]
    A <- C -> X -> Y
    A -> V1 [lower=1, upper=3]  A -> V2 [lower=1, upper=2]  A -> Y [lower=2/3, upper=2]
    V1 -> Y [lower=1, upper=4]  V1 -> V3 -> Y [lower=0.5, upper=1]  V2 -> Y [lower=1, upper=2]
}"""

EXAMPLE_2 = """dag {
    A [exposure]  Y [outcome]  U [latent]  W [latent]
    W -> {U A}  C -> {U Y}  U -> A -> Y
    U -> Y [lower=1, upper=2]
}"""


def ladder(rungs, bounds=(1, 1.5)):
    """A graph with 2 ** rungs directed paths from "top" to "Y"."""
    layers = [["top"], *([f"L{i}", f"R{i}"] for i in range(rungs)), ["Y"]]
    arrows = [(a, b) for i in range(rungs + 1) for a in layers[i] for b in layers[i + 1]]
    return Graph(arrows, bounds=dict.fromkeys(arrows, bounds))
