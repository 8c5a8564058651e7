% Written by tools/generate.py from the Python package. Do not edit.
\name{with_edges}
\alias{with_edges}
\title{A copy with more edges, and with any new nodes that they name}
\description{
A copy with more edges, and with any new nodes that they name.
}
\usage{
with_edges(graph, directed = NULL, bidirected = NULL, undirected = NULL)
}
\arguments{
\item{graph}{A graph, its text, or a dagitty object.}
\item{directed}{The pairs to join by \verb{->}, \verb{<->} and \verb{--}.}
\item{bidirected}{The pairs to join by \verb{->}, \verb{<->} and \verb{--}.}
\item{undirected}{The pairs to join by \verb{->}, \verb{<->} and \verb{--}.}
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
