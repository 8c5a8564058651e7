% Written by tools/generate.py from the Python package. Do not edit.
\name{report}
\alias{report}
\title{A self-contained report, with a paragraph for a paper and no row of the data}
\description{
A self-contained report, with a paragraph for a paper and no row of the data.
}
\usage{
report(x, path = NULL, format = NULL)
}
\arguments{
\item{x}{A result of class \verb{boundfit_confounding_bounds} or \verb{boundfit_effect_bounds} or
\verb{boundfit_identified_effect} or \verb{boundfit_interference_effects} or
\verb{boundfit_stored_bounds} or \verb{boundfit_stored_effects}.}
\item{path}{A file to write it to.}
\item{format}{"html" or "markdown". By default it follows the file's extension, or is "html".}
}
\value{
The report's text.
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
