% Written by tools/generate.py from the Python package. Do not edit.
\name{number_needed}
\alias{number_needed}
\title{The number needed to treat}
\description{
The number needed to treat: one over the risk difference.
}
\usage{
number_needed(x)
}
\arguments{
\item{x}{A result of class \verb{boundfit_confounding_bounds} or \verb{boundfit_effect_bounds} or
\verb{boundfit_stored_bounds}.}
}
\value{
The columns of \verb{tidy}, with \verb{direction} in place of \verb{term}: treating so many people
gives one event "fewer", or one "more". Where the interval of the difference spans 0, there is a row
for each, which runs to infinity; what lies in the other is NaN.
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
