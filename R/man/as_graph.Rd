% Written by tools/generate.py from the Python package. Do not edit.
\name{as_graph}
\alias{as_graph}
\title{The \verb{Graph} that an argument stands for}
\description{
The \verb{Graph} that an argument stands for.
}
\usage{
as_graph(graph)
}
\arguments{
\item{graph}{A \verb{Graph}, or graph text.}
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
