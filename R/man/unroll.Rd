% Written by tools/generate.py from the Python package. Do not edit.
\name{unroll}
\alias{unroll}
\title{The graph of several units, each with its own copy of one unit's graph}
\description{
The graph of several units, each with its own copy of one unit's graph.

Unit 1's copy of A is A1. It is A_1 if any unit's label is not a whole number, or any node's name
ends in a digit. Roles and bounds pass to the copies.
}
\usage{
unroll(graph, units = 2, between = NULL, shared = NULL)
}
\arguments{
\item{graph}{One unit's graph, its text, or a dagitty object.}
\item{units}{A number of units, all in contact, so that 2 is a dyad; or a network, as a list of
pairs of units or a data frame of two columns.}
\item{between}{The edges from each unit to each of its contacts, as text: "A -> Y; Y -- Y" says that
a unit's treatment affects its contacts' outcomes, and that their outcomes affect each other.}
\item{shared}{Nodes that all the units have in common, such as a household's income. They are not
copied.}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
unroll("A -> Y", 2, between = "A -> Y; Y -- Y")
\dontshow{\}) # examplesIf}
}
