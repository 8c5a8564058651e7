% Written by tools/generate.py from the Python package. Do not edit.
\name{bounds_from_means}
\alias{bounds_from_means}
\title{Bound an effect from two published risks or means, or from a table of counts}
\description{
Bound an effect from two published risks or means, or from a table of counts.
}
\usage{
bounds_from_means(
  treated,
  control = NULL,
  bounds = NULL,
  share_treated = NULL,
  outcome_range = NULL,
  exposure_limit = NULL,
  standard_errors = NULL,
  conf_level = 0.95
)
}
\arguments{
\item{treated}{The standardised (adjusted) or crude risk or mean in each arm; or its (events,
people), which give intervals and the sharp bounds. Or give only \verb{treated}, as the
\verb{pandas.crosstab} of the treatment by the outcome.}
\item{control}{The standardised (adjusted) or crude risk or mean in each arm; or its (events,
people), which give intervals and the sharp bounds. Or give only \verb{treated}, as the
\verb{pandas.crosstab} of the treatment by the outcome.}
\item{bounds}{\eqn{\Gamma}{Γ}, a pair (\eqn{\Lambda}{Λ}_L, \eqn{\Lambda}{Λ}_H), or the result of
\verb{elicit}. Without it, the summary gives the \eqn{\Gamma}{Γ} that would explain the association
away.}
\item{share_treated}{The share of people treated, which adds the sharp bounds. Give it only for
crude means, or within one stratum: with covariates, the sharp bounds need the rows.}
\item{outcome_range}{The values that the outcome can take. By default two figures of at most 1 are
risks, in (0, 1), unless the limit is a difference; and others have a floor of 0, if neither is
below.}
\item{exposure_limit}{\eqn{\kappa}{κ}: the largest factor by which any level of the confounder is
commoner in one arm. It narrows the sharp bounds, so it needs \verb{share_treated}.}
\item{standard_errors}{Those of the two figures, in their order, which give intervals. They are
taken as independent, which is cautious for adjusted figures.}
\item{conf_level}{The confidence level.}
}
\value{
It prints a summary, and has \verb{tidy}, \verb{sensitivity}, \verb{tipping_point} and \verb{plot}.
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
bounds_from_means(treated = 0.06, control = 0.25, bounds = c(1, 2))
\dontshow{\}) # examplesIf}
}
