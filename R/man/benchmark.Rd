% Written by tools/generate.py from the Python package. Do not edit.
\name{benchmark}
\alias{benchmark}
\title{How strong each covariate is on both edges, and the bounds under a confounder like it}
\description{
How strong each covariate is on both edges, and the bounds under a confounder like it.
}
\usage{
benchmark(x, covariates = NULL, times = 1, term = NULL)
}
\arguments{
\item{x}{A result of class \verb{boundfit_confounding_bounds}.}
\item{covariates}{Names of covariates, or a named list from a label to a group of them. By default,
each covariate by itself.}
\item{times}{One or more multiples k: a confounder k times as strong as the covariate.}
\item{term}{"ratio", "difference" or "mean". By default the ratio, if the outcome has one.}
}
\value{
One row for each covariate, multiple and comparison. After \verb{covariate} and \verb{times}:
\verb{covariate_gamma}, its strength on the scale of the fit's limit on the outcome, and
\verb{covariate_odds}, its \eqn{\Lambda}{Λ}, each with \verb{_low} and \verb{_high} confidence
limits; \verb{gamma} and \verb{treatment_odds} for that multiple; and the columns of \verb{tidy}
under those two limits.
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
fit <- confounding_bounds(
  simulate_antihistamine(),
  treatment = "antihistamine", formula = asthma ~ antihistamine + sex, n_boot = 200
)
sensitivity(fit, c(1.5, 2))
tipping_point(fit, term = "ratio")
benchmark(fit, "sex", times = 1:2)
\dontshow{\}) # examplesIf}
}
