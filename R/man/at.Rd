% Written by tools/generate.py from the Python package. Do not edit.
\name{at}
\alias{at}
\title{The same analysis, with the same random numbers, for other policies}
\description{
The same analysis, with the same random numbers, for other policies.
}
\usage{
at(x, share, reference_share = NULL)
}
\arguments{
\item{x}{A result of class \verb{boundfit_interference_effects}.}
\item{share}{The probability of treatment; or several.}
\item{reference_share}{That of the policy to compare with; by default, as before.}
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
