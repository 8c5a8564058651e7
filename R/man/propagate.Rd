% Written by tools/generate.py from the Python package. Do not edit.
\name{propagate}
\alias{propagate}
\title{Bound the total effect of one node on another, from the bounds on the edges}
\description{
Bound the total effect of one node on another, from the bounds on the edges.
}
\usage{
propagate(graph, source = NULL, target = NULL, given = NULL)
}
\arguments{
\item{graph}{A graph without \verb{--} edges, its text, or a dagitty object.}
\item{source}{The node that is raised; by default, the one marked \verb{[exposure]}.}
\item{target}{A node Y, for the events Y > t; by default, the one marked \verb{[outcome]}. Several
nodes stand for any function that rises with each. A mapping gives each node's direction, +1 or -1,
so \verb{list("Y" = -1)} asks about the events Y < t.}
\item{given}{Nodes to condition on, which must meet the back-door criterion. By default a minimal
measured set is found. The bounds do not depend on it.}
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
