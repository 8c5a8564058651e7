% Written by tools/generate.py from the Python package. Do not edit.
\name{to_dagitty}
\alias{to_dagitty}
\title{The graph as text that both dagitty and \verb{parse_graph} read}
\description{
The graph as text that both dagitty and \verb{parse_graph} read.
}
\usage{
to_dagitty(graph)
}
\arguments{
\item{graph}{A graph, its text, or a dagitty object.}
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
