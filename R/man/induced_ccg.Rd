% Written by tools/generate.py from the Python package. Do not edit.
\name{induced_ccg}
\alias{induced_ccg}
\title{The conditional chain graph of the nodes in blocks, with their other parents fixed}
\description{
The conditional chain graph of the nodes in blocks, with their other parents fixed.
}
\usage{
induced_ccg(graph)
}
\arguments{
\item{graph}{A segregated graph its text, or a dagitty object. Latent nodes are projected out
first.}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
graph <- parse_graph("A <-> B; A -> Y1; B -> Y2; Y1 -- Y2")
factorise(graph)
induced_cadmg(graph)
induced_ccg(graph)
\dontshow{\}) # examplesIf}
}
