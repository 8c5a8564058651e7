% Written by tools/generate.py from the Python package. Do not edit.
\name{districts}
\alias{districts}
\title{The sets that \verb{<->} edges connect, with every other node outside the blocks alone}
\description{
The sets that \verb{<->} edges connect, with every other node outside the blocks alone.
}
\usage{
districts(graph)
}
\arguments{
\item{graph}{A graph, its text, or a dagitty object.}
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
