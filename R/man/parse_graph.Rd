% Written by tools/generate.py from the Python package. Do not edit.
\name{parse_graph}
\alias{parse_graph}
\title{Read a graph from dagitty's syntax, with bounds as attributes of its arrows}
\description{
Read a graph from dagitty's syntax, with bounds as attributes of its arrows.
}
\usage{
parse_graph(text)
}
\arguments{
\item{text}{The graph, as dagitty.net shows it under "Model code". The outer \verb{dag \{ \}} may be
left out. An arrow may carry \verb{lower}, \verb{upper}, \verb{lower_neg} and \verb{upper_neg}.}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
graph <- parse_graph("U [latent]; U -> A -> Y; U -> Y [lower=1, upper=2]")
graph$edges
cat(to_dagitty(as_graph("A -> Y")))
\dontshow{\}) # examplesIf}
}
