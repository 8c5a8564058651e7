% Written by tools/generate.py from the Python package. Do not edit.
\name{from_json}
\alias{from_json}
\title{Read a result that \verb{to_json} stored, in this release or any earlier one}
\description{
Read a result that \verb{to_json} stored, in this release or any earlier one.
}
\usage{
from_json(source)
}
\arguments{
\item{source}{The file's name, or the JSON text itself.}
}
\value{
It prints the same summary, and has \verb{tidy}, \verb{tipping_point}, \verb{plot} and
\verb{report}.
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
