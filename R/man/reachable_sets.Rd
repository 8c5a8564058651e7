% Written by tools/generate.py from the Python package. Do not edit.
\name{reachable_sets}
\alias{reachable_sets}
\title{Each non-empty reachable set, largest first}
\description{
Each non-empty reachable set, largest first. There may be 2^n, so they come one by one.
}
\usage{
reachable_sets(graph)
}
\arguments{
\item{graph}{A conditional graph; or a segregated graph its text, or a dagitty object, for its
induced CADMG.}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
graph <- parse_graph("A -> M -> Y; A <-> Y")
is_reachable(graph, "Y")
is_intrinsic(graph, c("A", "Y"))
reachable_sets(graph)
intrinsic_sets(graph)
\dontshow{\}) # examplesIf}
}
