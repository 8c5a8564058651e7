% Written by tools/generate.py from the Python package. Do not edit.
\name{open_path}
\alias{open_path}
\title{A path from \verb{x} to \verb{y} that \verb{given} leaves open, or NULL if they are separated}
\description{
A path from \verb{x} to \verb{y} that \verb{given} leaves open, or NULL if they are separated.
}
\usage{
open_path(graph, x, y, given = NULL)
}
\arguments{
\item{graph}{A DAG, ADMG, chain graph, undirected graph or segregated graph, its text, or a dagitty
object. With \verb{--} edges the path may pass through a node twice.}
\item{x}{One node or several.}
\item{y}{One node or several.}
\item{given}{The nodes conditioned on. The graph's \verb{[selected]} nodes always are, unless they
are in \verb{x} or \verb{y}.}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
is_separated("A -> M -> Y", "A", "Y", given = "M")
open_path("A -> M <- Y", "A", "Y", given = "M")
\dontshow{\}) # examplesIf}
}
