% Written by tools/generate.py from the Python package. Do not edit.
\name{means}
\alias{means}
\title{The estimated mean outcome at each share}
\description{
The estimated mean outcome at each share: if untreated, if treated, and of everyone.

\verb{extrapolated} is the part of the population that would have more, or fewer, treated contacts
than anybody in the data.
}
\usage{
means(x)
}
\arguments{
\item{x}{A result of class \verb{boundfit_interference_effects}.}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
set.seed(1)
people <- data.frame(house = rep(1:300, each = 3), vaccine = rbinom(900, 1, 0.5))
people$flu <- rbinom(900, 1, 0.5 - 0.1 * people$vaccine - 0.2 * ave(people$vaccine, people$house))
fit <- interference_effects(
  people,
  treatment = "vaccine", outcome = "flu", group = "house", bounds = 1.2, n_boot = 200
)
fit
means(at(fit, c(0.25, 0.75)))
\dontshow{\}) # examplesIf}
}
