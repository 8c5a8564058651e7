% Written by tools/generate.py from the Python package. Do not edit.
\name{time_lost}
\alias{time_lost}
\title{The mean time lost to the event by a horizon, which is the area under the risk curve}
\description{
The mean time lost to the event by a horizon, which is the area under the risk curve.
}
\usage{
time_lost(x, horizon = NULL, survival = FALSE)
}
\arguments{
\item{x}{A result of class \verb{boundfit_confounding_bounds}.}
\item{horizon}{A number in the units of the fit's times, up to its last; by default, that one.}
\item{survival}{Give the restricted mean survival time instead: the horizon less the time lost.}
}
\value{
It prints, and has \verb{tidy}, \verb{sensitivity}, \verb{tipping_point}, \verb{plot} and
\verb{report}.
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
set.seed(1)
cohort <- data.frame(drug = rep(0:1, 200), years = rexp(400, 0.2), cause = sample(0:2, 400, TRUE))
fit <- confounding_bounds(
  cohort, "drug", "cause",
  event = 1, time = "years", horizon = c(2, 5), bounds = 1.2, n_boot = 200
)
time_lost(fit, 5)
confidence_band(fit)
number_needed(fit)
\dontshow{\}) # examplesIf}
}
