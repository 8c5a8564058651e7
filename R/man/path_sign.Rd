% Written by tools/generate.py from the Python package. Do not edit.
\name{path_sign}
\alias{path_sign}
\title{The product of the signs of a path's edges}
\description{
The product of the signs of a path's edges.
}
\usage{
path_sign(graph, path)
}
\arguments{
\item{graph}{A graph, its text, or a dagitty object.}
\item{path}{A \verb{Path}, or two or more nodes in order. The arrows may point either way.}
}
\value{
+1 or -1; 0 if an edge has bounds (1, 1); otherwise NULL if an edge has no sign, as \verb{<->} and
\verb{--} never do.
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
graph <- parse_graph("U -> M [lower=1, upper=2]; M -> Y [lower=1, upper=3]")
propagate(graph, "U", "Y")
path_sign(graph, c("U", "M", "Y"))
\dontshow{\}) # examplesIf}
}
