% Written by tools/generate.py from the Python package. Do not edit.
\name{with_bounds}
\alias{with_bounds}
\title{A copy in which one arrow has these bounds in place of all its old ones}
\description{
A copy in which one arrow has these bounds in place of all its old ones.
}
\usage{
with_bounds(
  graph,
  tail,
  head,
  lower = 0,
  upper = Inf,
  lower_neg = 0,
  upper_neg = Inf
)
}
\arguments{
\item{graph}{A graph, its text, or a dagitty object.}
\item{tail}{The arrow's ends.}
\item{head}{The arrow's ends.}
\item{lower}{Limits on the factor by which raising \verb{tail} multiplies pr(\verb{head} > v).}
\item{upper}{Limits on the factor by which raising \verb{tail} multiplies pr(\verb{head} > v).}
\item{lower_neg}{The same for pr(\verb{head} < v).}
\item{upper_neg}{The same for pr(\verb{head} < v).}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
stated(EdgeBounds(lower = 1, upper = 2))
graph <- with_bounds("U -> A -> Y; U -> Y", "U", "Y", lower = 1, upper = 2)
edge_bounds(graph, "U", "Y")$sign
\dontshow{\}) # examplesIf}
}
