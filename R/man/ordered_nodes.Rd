% Written by tools/generate.py from the Python package. Do not edit.
\name{ordered_nodes}
\alias{ordered_nodes}
\title{The given \verb{nodes} in the graph's own order}
\description{
The given \verb{nodes} in the graph's own order.
}
\usage{
ordered_nodes(graph, nodes)
}
\arguments{
\item{graph}{A graph, its text, or a dagitty object.}
\item{nodes}{The names of one or more nodes.}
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
