% Written by tools/generate.py from the Python package. Do not edit.
\name{case_control}
\alias{case_control}
\title{A case-control study, which is weighted to the population that it came from}
\description{
A case-control study, which is weighted to the population that it came from.
}
\usage{
case_control(risk, matched_on = NULL, sets = NULL)
}
\arguments{
\item{risk}{The outcome's risk in that population, or a range (low, high). With \verb{matched_on}, a
named list from each of its levels to one of those.}
\item{matched_on}{The column on which controls were frequency matched. It is adjusted for.}
\item{sets}{Individually matched sets, which are refused: they need a risk for each set.}
}
\value{
Pass it as \verb{design=}.
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
children <- simulate_antihistamine()
children$school <- seq_len(nrow(children)) \%\% 40
for (design in list(survey(cluster = "school"), case_control(c(0.1, 0.2)), matched("school"))) {
  print(confounding_bounds(children, "antihistamine", "asthma", design = design, n_boot = 200))
}
\dontshow{\}) # examplesIf}
}
