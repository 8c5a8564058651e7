% Written by tools/generate.py from the Python package. Do not edit.
\name{EdgeBounds}
\alias{EdgeBounds}
\title{The bounds on an arrow A -> V. The default is no bounds at all}
\description{
The bounds on an arrow A -> V. The default is no bounds at all.

The bounds for -V are not the reciprocals of those for V. Only the sign carries over, and it is
filled in: \verb{lower=1} implies \verb{upper_neg=1}, and so on.
}
\usage{
EdgeBounds(lower = 0, upper = Inf, lower_neg = 0, upper_neg = Inf)
}
\arguments{
\item{lower}{Limits on the factor by which raising A multiplies pr(V > v).}
\item{upper}{Limits on the factor by which raising A multiplies pr(V > v).}
\item{lower_neg}{Limits on the factor by which raising A multiplies pr(V < v).}
\item{upper_neg}{Limits on the factor by which raising A multiplies pr(V < v).}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
stated(EdgeBounds(lower = 1, upper = 2))
graph <- with_bounds("U -> A -> Y; U -> Y", "U", "Y", lower = 1, upper = 2)
edge_bounds(graph, "U", "Y")$sign
\dontshow{\}) # examplesIf}
}
