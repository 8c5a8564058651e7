% Written by tools/generate.py from the Python package. Do not edit.
\name{survey}
\alias{survey}
\title{A complex survey}
\description{
A complex survey: its strata and clusters, or its replicate weights.
}
\usage{
survey(
  weights = NULL,
  cluster = NULL,
  strata = NULL,
  population = NULL,
  lonely = "refuse",
  replicates = NULL,
  method = NULL,
  scale = NULL
)
}
\arguments{
\item{weights}{The column of sampling weights.}
\item{cluster}{The column of first-stage clusters. Their ids may start afresh in each stratum.}
\item{strata}{The column of strata.}
\item{population}{For a finite population, the column of each stratum's number of clusters, or of
people if there are none; or of the share of them that was sampled.}
\item{lonely}{For a stratum with one cluster: "refuse"; "adjust", which compares it with the whole
sample; or "certain", which gives it no sampling error.}
\item{replicates}{The columns of replicate weights, or the stem of their names, such as "pwgtp" for
pwgtp1, pwgtp2 and so on. They may be whole weights, or factors on \verb{weights}.}
\item{method}{How those were made: "bootstrap", "brr", "fay", "jackknife" (without strata) or
"successive" (differences, as in the American Community Survey).}
\item{scale}{In place of \verb{method}, the factor on each replicate's squared deviation, or one for
each, as for a stratified jackknife.}
}
\value{
Pass it as \verb{design=}, with \verb{subset=} for a subpopulation.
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
