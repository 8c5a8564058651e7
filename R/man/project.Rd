% Written by tools/generate.py from the Python package. Do not edit.
\name{project}
\alias{project}
\title{The graph of the measured nodes}
\description{
The graph of the measured nodes: the latent projection, or with \verb{--} the segregated one.

It has u -> v if a directed path leads from u to v through hidden nodes only, and u <-> v if such
paths lead to both from one hidden cause. Roles and positions are kept, and so are an arrow's bounds
if its head has no hidden parent.
}
\usage{
project(graph, hidden = NULL)
}
\arguments{
\item{graph}{A segregated graph, such as a DAG or a chain graph, its text, or a dagitty object. No
hidden node may be in a block or be a parent of one.}
\item{hidden}{Nodes to hide as well as the graph's latent ones.}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
project("U [latent]; A <- U -> Y; A -> Y")
is_block_safe("U [latent]; U -> Y1 -- Y2")
\dontshow{\}) # examplesIf}
}
