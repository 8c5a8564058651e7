% Written by tools/generate.py from the Python package. Do not edit.
\name{Graph}
\alias{Graph}
\title{An immutable causal graph with \verb{->}, \verb{<->} and \verb{--} edges, roles and edge bounds}
\description{
An immutable causal graph with \verb{->}, \verb{<->} and \verb{--} edges, roles and edge bounds.

Each argument becomes an attribute of the same name. Two graphs are equal if they have the same
nodes, edges, roles and bounds, whatever their order and layout. The arrows may not form a cycle.
}
\usage{
Graph(
  directed = NULL,
  bidirected = NULL,
  undirected = NULL,
  nodes = NULL,
  exposure = NULL,
  outcome = NULL,
  latent = NULL,
  adjusted = NULL,
  selected = NULL,
  bounds = NULL,
  layout = NULL
)
}
\arguments{
\item{directed}{Pairs (cause, effect), one for each arrow: a list of pairs, or a data frame or
matrix of two columns.}
\item{bidirected}{Pairs that share a latent common cause, about which nothing more is known.}
\item{undirected}{Pairs that affect each other.}
\item{nodes}{Nodes to put first, or to add although no edge touches them.}
\item{exposure}{The default treatment and outcome of an analysis.}
\item{outcome}{The default treatment and outcome of an analysis.}
\item{latent}{The nodes that were not measured.}
\item{adjusted}{Nodes that belong to every adjustment set.}
\item{selected}{Nodes that the study's design conditions on.}
\item{bounds}{A data frame with the columns \verb{from} and \verb{to}, and any of \verb{lower},
\verb{upper}, \verb{lower_neg} and \verb{upper_neg}.}
\item{layout}{Where things are drawn: another graph's \verb{$layout}.}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
Graph(
  data.frame(from = c("U", "U", "A"), to = c("A", "Y", "Y")),
  latent = "U", bounds = data.frame(from = "U", to = "Y", lower = 1, upper = 2)
)
\dontshow{\}) # examplesIf}
}
