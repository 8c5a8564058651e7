% Written by tools/generate.py from the Python package. Do not edit.
\name{is_intrinsic}
\alias{is_intrinsic}
\title{Whether \verb{nodes} are reachable, and form one district once they are reached}
\description{
Whether \verb{nodes} are reachable, and form one district once they are reached.
}
\usage{
is_intrinsic(graph, nodes)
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
