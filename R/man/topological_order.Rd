% Written by tools/generate.py from the Python package. Do not edit.
\name{topological_order}
\alias{topological_order}
\title{The nodes with every arrow pointing forwards and each block's members together}
\description{
The nodes with every arrow pointing forwards and each block's members together.
}
\usage{
topological_order(graph)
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
