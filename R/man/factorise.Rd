% Written by tools/generate.py from the Python package. Do not edit.
\name{factorise}
\alias{factorise}
\title{How the distribution of a graph's measured nodes factorises}
\description{
How the distribution of a graph's measured nodes factorises.

The nested factorisation is shown for the whole graph; \verb{kernel} gives it for any other
reachable set.
}
\usage{
factorise(graph, kind = NULL)
}
\arguments{
\item{graph}{A segregated graph its text, or a dagitty object. Latent nodes are projected out
first.}
\item{kind}{"dag", "undirected", "chain", "nested" or "segregated"; by default, the first of these
that suits the graph.}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
graph <- parse_graph("A <-> B; A -> Y1; B -> Y2; Y1 -- Y2")
factorise(graph)
induced_cadmg(graph)
induced_ccg(graph)
\dontshow{\}) # examplesIf}
}
