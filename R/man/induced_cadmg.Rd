% Written by tools/generate.py from the Python package. Do not edit.
\name{induced_cadmg}
\alias{induced_cadmg}
\title{The conditional ADMG of the nodes outside the blocks, with their other parents fixed}
\description{
The conditional ADMG of the nodes outside the blocks, with their other parents fixed.
}
\usage{
induced_cadmg(graph)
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
