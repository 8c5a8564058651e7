% Written by tools/generate.py from the Python package. Do not edit.
\name{without_edges}
\alias{without_edges}
\title{A copy without some edges}
\description{
A copy without some edges. Their nodes stay.
}
\usage{
without_edges(graph, directed = NULL, bidirected = NULL, undirected = NULL)
}
\arguments{
\item{graph}{A graph, its text, or a dagitty object.}
\item{directed}{The pairs whose \verb{->}, \verb{<->} and \verb{--} edges go.}
\item{bidirected}{The pairs whose \verb{->}, \verb{<->} and \verb{--} edges go.}
\item{undirected}{The pairs whose \verb{->}, \verb{<->} and \verb{--} edges go.}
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
