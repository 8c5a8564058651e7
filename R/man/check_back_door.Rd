% Written by tools/generate.py from the Python package. Do not edit.
\name{check_back_door}
\alias{check_back_door}
\title{Check that covariates block every back-door path and do not descend from the treatment}
\description{
Check that covariates block every back-door path and do not descend from the treatment.
}
\usage{
check_back_door(graph, treatment = NULL, outcome = NULL, covariates = NULL)
}
\arguments{
\item{graph}{A graph without \verb{--} edges, its text, or a dagitty object. Its \verb{[selected]}
nodes count as covariates.}
\item{treatment}{One node or several; by default, those marked \verb{[exposure]} and
\verb{[outcome]}.}
\item{outcome}{One node or several; by default, those marked \verb{[exposure]} and
\verb{[outcome]}.}
\item{covariates}{The nodes adjusted for, which may be latent; by default, those marked
\verb{[adjusted]}.}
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
