% Written by tools/generate.py from the Python package. Do not edit.
\name{kernel_of}
\alias{kernel_of}
\title{The kernel q(nodes | their parents) that is left when all other random nodes are fixed}
\description{
The kernel q(nodes | their parents) that is left when all other random nodes are fixed.
}
\usage{
kernel_of(graph, nodes)
}
\arguments{
\item{graph}{A segregated graph its text, or a dagitty object.}
\item{nodes}{A reachable set of its induced CADMG.}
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
