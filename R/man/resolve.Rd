% Written by tools/generate.py from the Python package. Do not edit.
\name{resolve}
\alias{resolve}
\title{The names of one node or several, in the order given}
\description{
The names of one node or several, in the order given; an error if any is unknown.
}
\usage{
resolve(graph, nodes, what = "node")
}
\arguments{
\item{graph}{A graph, its text, or a dagitty object.}
\item{nodes}{One node or several.}
\item{what}{What an error should call them, such as "covariate".}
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
