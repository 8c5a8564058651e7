% Written by tools/generate.py from the Python package. Do not edit.
\name{on_edge}
\alias{on_edge}
\title{A copy of a graph with the estimate on each arrow from a confounder to the outcome}
\description{
A copy of a graph with the estimate on each arrow from a confounder to the outcome.

An edge's bounds hold for every pair of levels and every threshold, given the outcome's other
parents. So this needs an outcome with two values, and a model that holds all its parents and none
of its descendants. Anything else is refused.
}
\usage{
on_edge(x, graph, use = "limits")
}
\arguments{
\item{x}{A result of class \verb{boundfit_estimated_bounds}.}
\item{graph}{A graph, its text, or a dagitty object, whose nodes have the columns' names. The
arrows' old bounds are replaced.}
\item{use}{"limits" for the outer confidence limits, since a graph's bounds are taken as certain; or
"estimate" for the point estimates.}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
children <- simulate_antihistamine(hidden = TRUE)
children$reactivity[-(1:2000)] <- NA
strength <- estimate_edge_bounds(
  children,
  confounder = "reactivity", treatment = "antihistamine", outcome = "asthma", covariates = "sex",
  n_boot = 200
)
strength
on_edge(strength, "{reactivity antihistamine sex} -> asthma; reactivity -> antihistamine")
\dontshow{\}) # examplesIf}
}
