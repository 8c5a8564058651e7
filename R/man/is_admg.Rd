% Written by tools/generate.py from the Python package. Do not edit.
\name{is_admg}
\alias{is_admg}
\title{Whether a graph is an acyclic directed mixed graph}
\description{
Whether a graph is an acyclic directed mixed graph: one with \verb{->} and \verb{<->} edges only.
}
\usage{
is_admg(graph)
}
\arguments{
\item{graph}{A graph its text, or a dagitty object.}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
graph <- parse_graph("A -> B; A <-> B")
is_dag(graph)$reason
c(is_admg(graph), is_chain_graph(graph), is_segregated(graph), is_undirected(graph))
\dontshow{\}) # examplesIf}
}
