% Written by tools/generate.py from the Python package. Do not edit.
\name{matched}
\alias{matched}
\title{A cohort that was matched, as by MatchIt}
\description{
A cohort that was matched, as by MatchIt. The effect is among those who were found matches.
}
\usage{
matched(sets = NULL, weights = NULL, person = NULL)
}
\arguments{
\item{sets}{The column of matched pairs or sets. Rows that have none are left out.}
\item{weights}{The column of matching weights. By default, each set's controls share its treated
people's.}
\item{person}{With replacement, the column that tells a control's repeated rows to be one person. By
default they are the rows that are alike in every other column, row numbers apart.}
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
