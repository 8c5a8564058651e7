% Written by tools/generate.py from the Python package. Do not edit.
\name{anterior}
\alias{anterior}
\title{The \verb{nodes} themselves and all that lead to them by \verb{--} and forward arrows}
\description{
The \verb{nodes} themselves and all that lead to them by \verb{--} and forward arrows.
}
\usage{
anterior(graph, nodes)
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
graph <- parse_graph("A <-> B; A -> Y1; B -> Y2; Y1 -- Y2")
siblings(graph, "A")
neighbours_of(graph, "Y1")
anterior(graph, "Y1")
districts(graph)
blocks(graph)
cliques("A -- B -- C")
augmented_graph("A -> Y1; B -> Y2; Y1 -- Y2")
\dontshow{\}) # examplesIf}
}
