% Written by tools/generate.py from the Python package. Do not edit.
\name{with_positions}
\alias{with_positions}
\title{A copy drawn at \verb{positions}, a point (x, y) for each node with y growing downwards}
\description{
A copy drawn at \verb{positions}, a point (x, y) for each node with y growing downwards.
}
\usage{
with_positions(graph, positions)
}
\arguments{
\item{graph}{A graph, its text, or a dagitty object.}
\item{positions}{A named list, with a point \verb{c(x, y)} for each node.}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
graph <- with_roles("A <- U -> Y; A -> Y", exposure = "A", outcome = "Y", latent = "U")
plot(with_positions(graph, list(A = c(0, 1), U = c(1, 0), Y = c(2, 1))))
\dontshow{\}) # examplesIf}
}
