% Written by tools/generate.py from the Python package. Do not edit.
\name{confounding_strength}
\alias{confounding_strength}
\title{Work out \eqn{\Gamma}{Γ}, and the sign of the bias if it is known, from the bounds on a graph's edges}
\description{
Work out \eqn{\Gamma}{Γ}, and the sign of the bias if it is known, from the bounds on a graph's
edges.
}
\usage{
confounding_strength(
  graph,
  treatment = NULL,
  outcome = NULL,
  covariates = NULL,
  available = NULL,
  lower_event = FALSE
)
}
\arguments{
\item{graph}{A graph without \verb{--} edges, its text, or a dagitty object.}
\item{treatment}{One node, or several for a joint treatment; by default, those marked
\verb{[exposure]}.}
\item{outcome}{One node, which is nonnegative or stands for an event Y > y; by default, the one
marked \verb{[outcome]}.}
\item{covariates}{Exactly the nodes adjusted for; every other node counts as unmeasured. By default
the measured set with the smallest \eqn{\Gamma}{Γ} is chosen, and it holds the \verb{[adjusted]}
nodes.}
\item{available}{The only names that may be covariates, such as a data frame's columns.}
\item{lower_event}{Whether the outcome analysed is the event of a low Y. That needs \verb{lower_neg}
and \verb{upper_neg} on the arrows into Y.}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
confounding_strength("U [latent]; U -> A -> Y; U -> Y [lower=1, upper=2]", "A", "Y")
\dontshow{\}) # examplesIf}
}
