% Written by tools/generate.py from the Python package. Do not edit.
\name{balance}
\alias{balance}
\title{Each covariate's standardised difference between the arms, before and after weighting}
\description{
Each covariate's standardised difference between the arms, before and after weighting.

The weights are those of the propensity scores and of any matching. An outcome model adjusts for
what they leave.
}
\usage{
balance(x, covariates = NULL, data = NULL)
}
\arguments{
\item{x}{A result of class \verb{boundfit_confounding_bounds}.}
\item{covariates}{Any columns of the fit's frame. By default, its covariates.}
\item{data}{That frame, for columns that the fit did not use. It is needed in R, and after
pickling.}
}
\value{
After any \verb{by} columns: \verb{level}, \verb{reference}, \verb{covariate}, its \verb{value} if
it has labels or two values, \verb{before} and \verb{after}. Both are over the deviation before: the
target arm's, or the root mean square of the two.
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
