% Written by tools/generate.py from the Python package. Do not edit.
\name{fixing_order}
\alias{fixing_order}
\title{An order in which to fix all the random nodes but \verb{nodes}, or NULL if there is none}
\description{
An order in which to fix all the random nodes but \verb{nodes}, or NULL if there is none.
}
\usage{
fixing_order(graph, nodes)
}
\arguments{
\item{graph}{A conditional graph; or a segregated graph its text, or a dagitty object, for its
induced CADMG.}
\item{nodes}{The nodes to reach.}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
graph <- parse_graph("A -> M -> Y; A <-> Y")
fixable_nodes(graph)
fixable_nodes(fix_nodes(graph, "M"))
fixing_order(graph, c("A", "M"))
kernel_of(graph, "Y")
\dontshow{\}) # examplesIf}
}
