% Written by tools/generate.py from the Python package. Do not edit.
\name{counts}
\alias{counts}
\title{Who was studied}
\description{
Who was studied: one row for each subgroup and level, averaged over any imputations.
}
\usage{
counts(x)
}
\arguments{
\item{x}{A result of class \verb{boundfit_confounding_bounds}.}
}
\value{
After any \verb{by} columns: \verb{level}, \verb{people} and, unless the outcome is measured,
\verb{events}. With follow-up, until the last horizon: any \verb{competing} events, those
\verb{censored}, and \verb{person_time}. Then \verb{crude}, the unadjusted risk, mean or rate, which
alone uses any weights. For a dose, a level has the people nearest to it.
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
fit <- confounding_bounds(simulate_antihistamine(), "antihistamine", "asthma", "sex", n_boot = 0)
counts(fit)
balance(fit)
\dontshow{\}) # examplesIf}
}
