% Written by tools/generate.py from the Python package. Do not edit.
\name{ancestors_of}
\alias{ancestors_of}
\title{The \verb{nodes} themselves and all with a directed path to them}
\description{
The \verb{nodes} themselves and all with a directed path to them.
}
\usage{
ancestors_of(graph, nodes)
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
graph <- parse_graph("C -> A -> M -> Y")
parents_of(graph, "M")
children_of(graph, "A")
ancestors_of(graph, "M")
descendants_of(graph, "A")
\dontshow{\}) # examplesIf}
}
