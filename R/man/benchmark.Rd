% Written by tools/generate.py from the Python package. Do not edit.
\name{benchmark}
\alias{benchmark}
\title{The \eqn{\Gamma}{Γ} of each measured covariate, and the bounds under a confounder like it}
\description{
The \eqn{\Gamma}{Γ} of each measured covariate, and the bounds under a confounder like it.
}
\usage{
benchmark(x, covariates = NULL, times = 1)
}
\arguments{
\item{x}{A result of class \verb{boundfit_confounding_bounds}.}
\item{covariates}{Names of covariates, or a named list from a label to a group of them. By default,
each covariate by itself.}
\item{times}{One or more multiples k: a confounder k times as strong as the covariate.}
}
\value{
\verb{covariate}, \verb{times}, \verb{covariate_gamma} and \verb{gamma}, then the columns of
\verb{tidy} at that \verb{gamma}, which is taken as known.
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
