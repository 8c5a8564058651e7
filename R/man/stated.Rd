% Written by tools/generate.py from the Python package. Do not edit.
\name{stated}
\alias{stated}
\title{The fewest bounds, by name, from which the rest follow}
\description{
The fewest bounds, by name, from which the rest follow.
}
\usage{
stated(x)
}
\arguments{
\item{x}{A result of class \verb{boundfit_edge_bounds}.}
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
