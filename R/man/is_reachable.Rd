% Written by tools/generate.py from the Python package. Do not edit.
\name{is_reachable}
\alias{is_reachable}
\title{Whether all the random nodes but \verb{nodes} can be fixed in some order}
\description{
Whether all the random nodes but \verb{nodes} can be fixed in some order.
}
\usage{
is_reachable(graph, nodes)
}
\arguments{
\item{graph}{A conditional graph; or a segregated graph its text, or a dagitty object, for its
induced CADMG.}
\item{nodes}{One node or several.}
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
