% Written by tools/generate.py from the Python package. Do not edit.
\name{intrinsic_sets}
\alias{intrinsic_sets}
\title{Each intrinsic set, the districts first}
\description{
Each intrinsic set, the districts first. There may be very many, so they come one by one.
}
\usage{
intrinsic_sets(graph)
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
