"""The auto-Gaussian model's moments: its mean is G η and its covariance s² G, for G = (I − θW)⁻¹.

G is dense, so it is never formed. Conjugate gradients give its product with a few columns, and
random probes give its diagonal.
"""

import numpy as np
from scipy import sparse

from boundfit.core.arrays import Array
from boundfit.core.errors import ConvergenceError
from boundfit.estimators.interference.gibbs import times

# Up to this many people, each has a probe of their own, which makes the diagonals exact.
_EXACT_UP_TO = 128
_PROBES_IN_A_CHAIN = 4


def stability_limit(ties: sparse.csr_array, theta: float) -> float:
    """The value, on the side of `theta`, at which I − θW stops being positive definite."""
    from scipy.sparse.linalg import eigsh

    start = np.random.default_rng(0).random(ties.shape[0])
    extreme = eigsh(ties, 1, which="LA" if theta > 0 else "SA", v0=start, tol=1e-4)[0][0]
    return float(1 / extreme)


def spread_through(ties: sparse.csr_array, theta: float, values: Array) -> Array:
    """G times values of any shape, whose first axis is people."""
    from scipy.sparse.linalg import LinearOperator, cg

    # Columns of one length converge together, as one block-diagonal system.
    lengths = np.maximum(np.linalg.norm(values, axis=0), 1e-300)

    def apply(flat: Array) -> Array:
        return flat - theta * times(ties, flat.reshape(values.shape)).ravel()

    system = LinearOperator((values.size, values.size), apply, dtype=float)
    solution, unfinished = cg(system, (values / lengths).ravel(), rtol=1e-10, maxiter=2000)
    if unfinished:
        raise ConvergenceError(
            f"The auto-Gaussian model's mean did not converge: θ = {theta:.3g} is too near the "
            "value at which neighbours amplify each other without limit."
        )
    return solution.reshape(values.shape) * lengths


def draw_probes(people: int, chains: int, rng: np.random.Generator) -> Array:
    """Vectors z, as (person, chain or 1, probe), over which z z' sums to I, or does on average."""
    if people <= _EXACT_UP_TO:
        return np.eye(people)[:, None]
    signs = 2.0 * rng.integers(2, size=(people, chains, _PROBES_IN_A_CHAIN)) - 1
    return signs / np.sqrt(_PROBES_IN_A_CHAIN)


def diagonals(
    ties: sparse.csr_array, theta: float, probes: Array, pulls: list[Array]
) -> list[Array]:
    """The diagonal of G, then that of G diag(pull) W for each (person, chain) `pull`.

    G = I + θW + R. The first two terms are exact, so only the small rest needs the probes.
    """
    rest = spread_through(ties, theta, theta**2 * times(ties, times(ties, probes)))
    returned = [
        theta * (ties @ pull) + (probes * times(ties, pull[..., None] * rest)).sum(axis=-1)
        for pull in pulls
    ]
    return [1 + (probes * rest).sum(axis=-1), *returned]
