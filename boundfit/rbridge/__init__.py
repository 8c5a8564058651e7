"""boundfit in an embedded R session, and dagitty's second opinion on a graph.

From Python, both need R and rpy2. The rest of this package is also what the R package calls,
through reticulate.
"""

from boundfit.rbridge.exposure import expose
from boundfit.rsession.cross_checking import CrossCheck, cross_check
from boundfit.rsession.embedded import RUnavailableError

__all__ = ["CrossCheck", "RUnavailableError", "cross_check", "expose"]
