% Written by tools/generate.py from the Python package. Do not edit.
\name{adjustment_sets}
\alias{adjustment_sets}
\title{List the minimal sets of measured nodes whose adjustment gives the total effect}
\description{
List the minimal sets of measured nodes whose adjustment gives the total effect.
}
\usage{
adjustment_sets(graph, treatment = NULL, outcome = NULL, limit = 1000)
}
\arguments{
\item{graph}{A graph without \verb{--} edges, its text, or a dagitty object. Its \verb{[adjusted]}
nodes are in every set. Its \verb{[selected]} nodes are conditioned on but not listed, and the
effect is then the one among the people selected.}
\item{treatment}{One node or several; by default, those marked \verb{[exposure]} and
\verb{[outcome]}.}
\item{outcome}{One node or several; by default, those marked \verb{[exposure]} and
\verb{[outcome]}.}
\item{limit}{The most sets to find, since there can be exponentially many; NULL for all.}
}
\value{
A list of character vectors. An empty list means that none exists, and one empty set that none is
needed.
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
graph <- parse_graph("A <- B <- C -> Y; A -> Y")
adjustment_sets(graph, "A", "Y")
iter_adjustment_sets(graph, "A", "Y")
check_back_door(graph, "A", "Y", covariates = "B")
\dontshow{\}) # examplesIf}
}
