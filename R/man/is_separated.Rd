% Written by tools/generate.py from the Python package. Do not edit.
\name{is_separated}
\alias{is_separated}
\title{Whether the graph implies that \verb{x} and \verb{y} are independent given \verb{given}}
\description{
Whether the graph implies that \verb{x} and \verb{y} are independent given \verb{given}.
}
\usage{
is_separated(graph, x, y, given = NULL)
}
\arguments{
\item{graph}{A DAG, ADMG, chain graph, undirected graph or segregated graph, its text, or a dagitty
object.}
\item{x}{One node or several.}
\item{y}{One node or several.}
\item{given}{The nodes conditioned on. The graph's \verb{[selected]} nodes always are, unless they
are in \verb{x} or \verb{y}.}
}
\value{
TRUE or FALSE.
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
