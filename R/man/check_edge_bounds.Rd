% Written by tools/generate.py from the Python package. Do not edit.
\name{check_edge_bounds}
\alias{check_edge_bounds}
\title{Check each bounded edge whose ends, and whose effect's other parents, were all measured}
\description{
Check each bounded edge whose ends, and whose effect's other parents, were all measured.

For A \eqn{\to}{→} V it compares pr(V > v) between pairs of A's levels, at several thresholds,
overall and within subgroups of V's other parents. A bound is contradicted if a ratio lies beyond it
by more than sampling error. Data can contradict a bound, but can never confirm one.
}
\usage{
check_edge_bounds(
  data,
  graph,
  weights = NULL,
  frequency = NULL,
  cluster = NULL,
  missing = "raise",
  conf_level = 0.95
)
}
\arguments{
\item{data}{A data frame with a column named after each measured node that is needed. Labels need an
order: use numbers, yes and no, or an ordered factor.}
\item{graph}{A graph with bounded edges, its text, or a dagitty object.}
\item{weights}{The column of sampling weights.}
\item{frequency}{The column that says how many identical people each row stands for.}
\item{cluster}{The column of clusters, whose people may be alike.}
\item{missing}{"raise" to refuse missing values, or "drop" to check each edge on the rows that are
complete for it. That is valid unless being missing depends on the edge's effect.}
\item{conf_level}{If every bound is true, the least chance that none is called contradicted. It
allows for all the edges, thresholds and subgroups together.}
}
\value{
It prints a summary, and has \verb{contradicted}, \verb{unchecked} and \verb{tidy}.
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
counts <- data.frame(A = c(0, 0, 1, 1), Y = c(0, 1, 0, 1), n = c(900, 100, 600, 400))
check_edge_bounds(counts, "A -> Y [lower=1, upper=2]", frequency = "n")
\dontshow{\}) # examplesIf}
}
