% Written by tools/generate.py from the Python package. Do not edit.
\name{augmented_graph}
\alias{augmented_graph}
\title{The undirected graph that joins adjacent nodes, and the parents of each block}
\description{
The undirected graph that joins adjacent nodes, and the parents of each block.

A node outside the blocks counts as a block of one, so a DAG gives its moral graph. With \verb{<->}
edges, the members and parents of each district are all joined too.
}
\usage{
augmented_graph(graph)
}
\arguments{
\item{graph}{A segregated graph its text, or a dagitty object.}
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
