% Written by tools/generate.py from the Python package. Do not edit.
\name{with_roles}
\alias{with_roles}
\title{A copy in which each role that is given passes to just those nodes}
\description{
A copy in which each role that is given passes to just those nodes.
}
\usage{
with_roles(
  graph,
  exposure = NULL,
  outcome = NULL,
  latent = NULL,
  adjusted = NULL,
  selected = NULL
)
}
\arguments{
\item{graph}{A graph, its text, or a dagitty object.}
\item{exposure}{One node or several; \verb{character()} clears the role.}
\item{outcome}{One node or several; \verb{character()} clears the role.}
\item{latent}{One node or several; \verb{character()} clears the role.}
\item{adjusted}{One node or several; \verb{character()} clears the role.}
\item{selected}{One node or several; \verb{character()} clears the role.}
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
