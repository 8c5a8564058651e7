% Written by tools/generate.py from the Python package. Do not edit.
\name{parents_of}
\alias{parents_of}
\title{The nodes outside \verb{nodes} with an arrow into them}
\description{
The nodes outside \verb{nodes} with an arrow into them.
}
\usage{
parents_of(graph, nodes)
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
