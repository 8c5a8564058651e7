% Written by tools/generate.py from the Python package. Do not edit.
\name{negative_control}
\alias{negative_control}
\title{The least confounding that explains the association with an outcome that has no effect}
\description{
The least confounding that explains the association with an outcome that has no effect.

It takes the fit's treatment, covariates and design, and the default model.
}
\usage{
negative_control(
  x,
  outcome,
  data = NULL,
  event = NULL,
  threshold = NULL,
  time = NULL,
  horizon = NULL,
  censored = NULL,
  entry = NULL,
  missing = NULL
)
}
\arguments{
\item{x}{A result of class \verb{boundfit_confounding_bounds}.}
\item{outcome}{The column of an outcome that the treatment cannot affect.}
\item{data}{The fit's frame, with that column. It is needed in R, and after pickling.}
\item{event}{As in \verb{confounding_bounds}. Without \verb{time}, it has the fit's follow-up and
last horizon.}
\item{threshold}{As in \verb{confounding_bounds}. Without \verb{time}, it has the fit's follow-up
and last horizon.}
\item{time}{As in \verb{confounding_bounds}. Without \verb{time}, it has the fit's follow-up and
last horizon.}
\item{horizon}{As in \verb{confounding_bounds}. Without \verb{time}, it has the fit's follow-up and
last horizon.}
\item{censored}{As in \verb{confounding_bounds}. Without \verb{time}, it has the fit's follow-up and
last horizon.}
\item{entry}{As in \verb{confounding_bounds}. Without \verb{time}, it has the fit's follow-up and
last horizon.}
\item{missing}{As in \verb{confounding_bounds}. Without \verb{time}, it has the fit's follow-up and
last horizon.}
}
\value{
After any \verb{by} columns: \verb{term}, \verb{level}, \verb{reference}, \verb{estimate},
\verb{conf_low} and \verb{conf_high}; \verb{gamma}, the least \eqn{\Gamma}{Γ} for this outcome, or δ
if it can be negative; and \verb{treatment_odds}, the least \eqn{\Lambda}{Λ}. Each has a
\verb{_conf} column that allows for sampling error.
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
children <- simulate_antihistamine()
children$injury <- as.integer(seq_len(nrow(children)) \%\% 10 == 0)
fit <- confounding_bounds(
  children,
  treatment = "antihistamine", formula = asthma ~ antihistamine + sex, n_boot = 200
)
negative_control(fit, "injury", data = children)
\dontshow{\}) # examplesIf}
}
