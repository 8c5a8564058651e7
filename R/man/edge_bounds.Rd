% Written by tools/generate.py from the Python package. Do not edit.
\name{edge_bounds}
\alias{edge_bounds}
\title{The bounds on \verb{tail} -> \verb{head}}
\description{
The bounds on \verb{tail} -> \verb{head}: (0, inf) if none were given, (1, 1) with no arrow.
}
\usage{
edge_bounds(graph, tail, head)
}
\arguments{
\item{graph}{A graph, its text, or a dagitty object.}
\item{tail}{The node that the arrow leaves.}
\item{head}{The node that the arrow enters.}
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
