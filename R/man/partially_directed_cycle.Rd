% Written by tools/generate.py from the Python package. Do not edit.
\name{partially_directed_cycle}
\alias{partially_directed_cycle}
\title{A cycle of \verb{--} edges and at least one forward arrow, or NULL if there is none}
\description{
A cycle of \verb{--} edges and at least one forward arrow, or NULL if there is none.
}
\usage{
partially_directed_cycle(graph)
}
\arguments{
\item{graph}{A graph, its text, or a dagitty object.}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
graph <- parse_graph("Y <- A <- C")
ordered_nodes(graph, c("C", "Y"))
resolve(graph, "A")
topological_order(graph)
partially_directed_cycle("A -> B -- C -> A")
\dontshow{\}) # examplesIf}
}
