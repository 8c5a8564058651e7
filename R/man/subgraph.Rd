% Written by tools/generate.py from the Python package. Do not edit.
\name{subgraph}
\alias{subgraph}
\title{The graph on just \verb{nodes}, with the edges, roles and bounds among them}
\description{
The graph on just \verb{nodes}, with the edges, roles and bounds among them.
}
\usage{
subgraph(graph, nodes)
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
graph <- parse_graph("C -> A -> Y")
with_edges(graph, directed = c("C", "Y"), bidirected = c("A", "Y"))
without_edges(graph, directed = c("C", "A"))
without_nodes(with_nodes(graph, "Z"), "C")
subgraph(graph, c("A", "Y"))
\dontshow{\}) # examplesIf}
}
