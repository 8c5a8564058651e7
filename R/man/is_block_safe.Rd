% Written by tools/generate.py from the Python package. Do not edit.
\name{is_block_safe}
\alias{is_block_safe}
\title{Whether no hidden node is in a block or is a parent of one}
\description{
Whether no hidden node is in a block or is a parent of one.
}
\usage{
is_block_safe(graph, hidden = NULL)
}
\arguments{
\item{graph}{A graph its text, or a dagitty object.}
\item{hidden}{One node or several; by default, the graph's latent nodes.}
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
