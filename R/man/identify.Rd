% Written by tools/generate.py from the Python package. Do not edit.
\name{identify}
\alias{identify}
\title{Find whether the measured nodes determine an effect, and by which formula}
\description{
Find whether the measured nodes determine an effect, and by which formula.

One routine covers the g-formula, the ID algorithm and its extension to segregated graphs. Latent
nodes are projected out first. Every combination of values is assumed possible.
}
\usage{
identify(graph, treatment = NULL, outcome = NULL)
}
\arguments{
\item{graph}{A DAG, ADMG, chain graph or segregated graph, its text, or a dagitty object.}
\item{treatment}{One node or several; by default, the graph's \verb{[exposure]} nodes.}
\item{outcome}{One node or several; by default, the graph's \verb{[outcome]} nodes.}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
front_door <- identify("A -> M -> Y; A <-> Y", "A", "Y")
front_door
front_door$formula$latex
\dontshow{\}) # examplesIf}
}
