% Written by tools/generate.py from the Python package. Do not edit.
\name{fix_nodes}
\alias{fix_nodes}
\title{Fix some nodes, in any valid order}
\description{
Fix some nodes, in any valid order: delete the edges with an arrowhead at them.
}
\usage{
fix_nodes(graph, nodes)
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
fixable_nodes(graph)
fixable_nodes(fix_nodes(graph, "M"))
fixing_order(graph, c("A", "M"))
kernel_of(graph, "Y")
\dontshow{\}) # examplesIf}
}
