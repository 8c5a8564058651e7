% Written by tools/generate.py from the Python package. Do not edit.
\name{is_dag}
\alias{is_dag}
\title{Whether a graph has arrows only}
\description{
Whether a graph has arrows only.
}
\usage{
is_dag(graph)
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
