% Written by tools/generate.py from the Python package. Do not edit.
\name{cross_check}
\alias{cross_check}
\title{Compare boundfit with R's dagitty on parsing, ancestors, separation and adjustment}
\description{
Compare boundfit with R's dagitty on parsing, ancestors, separation and adjustment.

Separation is compared for a repeatable sample of questions, and in a graph of more than twelve
nodes the ancestors are sampled too. dagitty does not condition on \verb{[selected]} nodes, so they
are given to it as adjusted for.
}
\usage{
cross_check(graph, treatment = NULL, outcome = NULL, covariates = NULL)
}
\arguments{
\item{graph}{A graph, its text, or a dagitty object. With \verb{--} edges, which mean something else
to dagitty, only parsing and ancestors are compared.}
\item{treatment}{One node or several; by default, those marked \verb{[exposure]} and
\verb{[outcome]}. Without them, adjustment is not compared.}
\item{outcome}{One node or several; by default, those marked \verb{[exposure]} and \verb{[outcome]}.
Without them, adjustment is not compared.}
\item{covariates}{The set whose validity is compared; by default, the nodes marked
\verb{[adjusted]}.}
}
\value{
With \verb{agrees}, and a table of any \verb{differences}.
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
if (requireNamespace("dagitty", quietly = TRUE)) {
  cross_check("A <- C -> Y; A -> Y", treatment = "A", outcome = "Y", covariates = "C")
}
\dontshow{\}) # examplesIf}
}
