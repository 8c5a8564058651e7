% Written by tools/generate.py from the Python package. Do not edit.
\name{sensitivity}
\alias{sensitivity}
\title{The table at each of several values of \eqn{\Gamma}{Γ}, without refitting}
\description{
The table at each of several values of \eqn{\Gamma}{Γ}, without refitting.
}
\usage{
sensitivity(x, gammas, exposure_limit = NULL)
}
\arguments{
\item{x}{A result of class \verb{boundfit_confounding_bounds} or \verb{boundfit_effect_bounds} or
\verb{boundfit_interference_effects}.}
\item{gammas}{Values of \eqn{\Gamma}{Γ}, each at least 1. They are taken as known, even if the fit's
own \eqn{\Gamma}{Γ} was estimated.}
\item{exposure_limit}{One or more values of \eqn{\kappa}{κ}, each of which is paired with every
\eqn{\Gamma}{Γ}. By default, the fit's.}
}
\value{
The columns of \verb{tidy}, then \verb{gamma}, and \verb{exposure_limit} if it was given here.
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
