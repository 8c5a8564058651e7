% Written by tools/generate.py from the Python package. Do not edit.
\name{sensitivity}
\alias{sensitivity}
\title{The table at each of several limits, without refitting}
\description{
The table at each of several limits, without refitting.
}
\usage{
sensitivity(x, gammas = NULL, treatment_odds = NULL, exposure_limit = NULL)
}
\arguments{
\item{x}{A result of class \verb{boundfit_confounding_bounds} or \verb{boundfit_effect_bounds} or
\verb{boundfit_interference_effects}.}
\item{gammas}{Sizes of the fit's main limit: that on the outcome if it has one, such as
\eqn{\Gamma}{Γ} or δ, and otherwise \eqn{\Lambda}{Λ}. They are taken as known, even if the fit's own
\eqn{\Gamma}{Γ} was estimated. By default, the fit's.}
\item{treatment_odds}{One or more values of \eqn{\Lambda}{Λ}, each of which is paired with every
size of the limit on the outcome. By default, the fit's.}
\item{exposure_limit}{The same for \eqn{\kappa}{κ}.}
}
\value{
The columns of \verb{tidy}, then \verb{gamma} for the main limit's size, and \verb{treatment_odds}
or \verb{exposure_limit} if it was given here.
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
