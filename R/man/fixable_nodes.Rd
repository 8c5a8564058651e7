% Written by tools/generate.py from the Python package. Do not edit.
\name{fixable_nodes}
\alias{fixable_nodes}
\title{The random nodes from which no other member of their district descends}
\description{
The random nodes from which no other member of their district descends.
}
\usage{
fixable_nodes(graph)
}
\arguments{
\item{graph}{A conditional graph; or a segregated graph its text, or a dagitty object, which stands
for its induced CADMG, so that descent through a block does not count.}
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
