% Written by tools/generate.py from the Python package. Do not edit.
\name{with_nodes}
\alias{with_nodes}
\title{A copy that also has \verb{nodes}}
\description{
A copy that also has \verb{nodes}.
}
\usage{
with_nodes(graph, nodes)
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
