% Written by tools/generate.py from the Python package. Do not edit.
\name{tipping_point}
\alias{tipping_point}
\title{The limit at which each bound, and each confidence limit, first reaches no effect}
\description{
The limit at which each bound, and each confidence limit, first reaches no effect.
}
\usage{
tipping_point(x, null = NULL, term = NULL, edge = NULL)
}
\arguments{
\item{x}{A result of class \verb{boundfit_confounding_bounds} or \verb{boundfit_effect_bounds} or
\verb{boundfit_interference_effects} or \verb{boundfit_stored_bounds} or
\verb{boundfit_stored_effects}.}
\item{null}{Another value to reach, in place of a ratio of 1 and a difference of 0.}
\item{term}{"ratio" or "difference". By default both, but \verb{null} needs one.}
\item{edge}{"outcome" to vary the limit on the outcome, or "treatment" to vary \eqn{\Lambda}{Λ},
while any other is held. By default, the fit's main limit.}
}
\value{
After any \verb{by} columns: \verb{method}, \verb{term}, \verb{level}, \verb{reference},
\verb{null}, \verb{estimate}; \verb{gamma}, the size of that limit at which the bound reaches
\verb{null}; and \verb{gamma_conf}, at which the interval does. These are 1, or 0 for δ, if it is
reached with no confounding, and infinite if it never is.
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
