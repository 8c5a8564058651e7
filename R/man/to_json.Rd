% Written by tools/generate.py from the Python package. Do not edit.
\name{to_json}
\alias{to_json}
\title{The numbers and settings, with no row of the data, in a format that \verb{from_json} reads}
\description{
The numbers and settings, with no row of the data, in a format that \verb{from_json} reads.
}
\usage{
to_json(x, path = NULL)
}
\arguments{
\item{x}{A result of class \verb{boundfit_confounding_bounds} or \verb{boundfit_effect_bounds} or
\verb{boundfit_identified_effect} or \verb{boundfit_interference_effects} or
\verb{boundfit_stored_bounds} or \verb{boundfit_stored_effects}.}
\item{path}{A file to write it to.}
}
\value{
The JSON text.
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
fit <- confounding_bounds(
  simulate_antihistamine(),
  treatment = "antihistamine", outcome = "asthma", bounds = 2, n_boot = 200
)
file <- tempfile(fileext = ".json")
to_json(fit, file)
tidy(from_json(file))
report(fit, tempfile(fileext = ".md"))
\dontshow{\}) # examplesIf}
}
