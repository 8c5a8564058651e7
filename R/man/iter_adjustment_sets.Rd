% Written by tools/generate.py from the Python package. Do not edit.
\name{iter_adjustment_sets}
\alias{iter_adjustment_sets}
\title{Give the sets of \verb{adjustment_sets} lazily, starting with the one nearest the outcome}
\description{
Give the sets of \verb{adjustment_sets} lazily, starting with the one nearest the outcome.
}
\usage{
iter_adjustment_sets(graph, treatment = NULL, outcome = NULL)
}
\arguments{
\item{graph}{A graph without \verb{--} edges, its text, or a dagitty object. R gets all the sets at
once, so for a graph with very many, use \verb{adjustment_sets} and its \verb{limit}.}
\item{treatment}{One node or several; by default, those marked \verb{[exposure]} and
\verb{[outcome]}.}
\item{outcome}{One node or several; by default, those marked \verb{[exposure]} and
\verb{[outcome]}.}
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
