% Written by tools/generate.py from the Python package. Do not edit.
\name{confidence_band}
\alias{confidence_band}
\title{The table, with confidence limits that hold at all of its times at once}
\description{
The table, with confidence limits that hold at all of its times at once.
}
\usage{
confidence_band(x)
}
\arguments{
\item{x}{A result of class \verb{boundfit_confounding_bounds}.}
}
\value{
As \verb{tidy}. Each subgroup, method, term and level has its own band.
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
