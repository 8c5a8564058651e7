% Written by tools/generate.py from the Python package. Do not edit.
\name{estimate_edge_bounds}
\alias{estimate_edge_bounds}
\title{Estimate \eqn{\Gamma}{Γ} and (\eqn{\Lambda}{Λ}_L, \eqn{\Lambda}{Λ}_H) from the rows, or the validation study, where U is known}
\description{
Estimate \eqn{\Gamma}{Γ} and (\eqn{\Lambda}{Λ}_L, \eqn{\Lambda}{Λ}_H) from the rows, or the
validation study, where U is known.

It fits E(Y | a, u, c) with a log link. \eqn{\Gamma}{Γ} is the largest ratio of that mean between
two values of U, in any arm. By default U's effect may differ between arms, and the data decide
whether it is curved, or differs with a covariate.
}
\usage{
estimate_edge_bounds(
  data,
  confounder,
  treatment = NULL,
  outcome = NULL,
  covariates = NULL,
  formula = NULL,
  levels = NULL,
  event = NULL,
  threshold = NULL,
  time = NULL,
  horizon = NULL,
  censored = NULL,
  offset = NULL,
  confounder_range = NULL,
  sampling_probability = NULL,
  weights = NULL,
  frequency = NULL,
  cluster = NULL,
  strata = NULL,
  missing = "raise",
  n_boot = 2000,
  conf_level = 0.95,
  seed = NULL,
  n_jobs = NULL,
  progress = NULL
)
}
\arguments{
\item{data}{A data frame, or a list of multiply imputed copies of one. Keep the rows where the
confounder is missing: they show how the measured ones were chosen.}
\item{confounder}{One or more columns. Labels, and numbers with few values (ten if whole, else
five), have an effect for each value; others have a line or a curve. The effects of several
multiply.}
\item{treatment}{The treatment's column, or several for a joint treatment.}
\item{outcome}{The outcome's column: binary, a count, or a nonnegative measurement.}
\item{covariates}{The measured confounders of the analysis that \eqn{\Gamma}{Γ} is for.}
\item{formula}{The outcome model as for \verb{glm}, such as
\verb{y ~ a * sex + splines::ns(age, 4)}, in place of \verb{outcome} and \verb{covariates}.}
\item{levels}{The treatment's values at which \eqn{\Gamma}{Γ} is wanted. A continuous treatment
needs them.}
\item{event}{The outcome's value that counts as the event, or several.}
\item{threshold}{Estimate \eqn{\Gamma}{Γ} for the event that the outcome is above this value.}
\item{time}{The column of follow-up times, for a right-censored outcome.}
\item{horizon}{The time by which the risk is taken: a number in the units of \verb{time}, or a
duration.}
\item{censored}{The outcome's values that mean censoring, where 0, blank or "censored" does not say
it. Any other value that is not the event is a competing event.}
\item{offset}{A column that is added to the log mean, such as log follow-up time.}
\item{confounder_range}{The range over which a continuous confounder is taken to vary, or a named
list from each to its range. By default, the observed range.}
\item{sampling_probability}{The column of each row's known probability of having the confounder
measured. By default it is estimated from the outcome, the treatment and the covariates.}
\item{weights}{The column of sampling weights.}
\item{frequency}{The column that says how many identical people each row stands for.}
\item{cluster}{The column of clusters, which are resampled whole.}
\item{strata}{The column of survey strata.}
\item{missing}{"raise" to refuse missing values in the other columns, or "drop" to leave those rows
out.}
\item{n_boot}{The number of bootstrap replicates; 0 gives no intervals.}
\item{conf_level}{The confidence level.}
\item{seed}{The random seed. If it is NULL, one is drawn from R's generator, so \verb{set.seed()}
repeats a run.}
\item{n_jobs}{The number of cores; it never changes the numbers. By default large jobs use several.}
\item{progress}{Whether to show a progress bar. By default, after two seconds in a terminal or
notebook.}
}
\value{
It prints a summary, has \verb{gamma}, \verb{lower}, \verb{upper}, \verb{tidy} and \verb{on_edge},
and can be passed as \verb{bounds=} for the same outcome.
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
children <- simulate_antihistamine(hidden = TRUE)
children$reactivity[-(1:2000)] <- NA
strength <- estimate_edge_bounds(
  children,
  confounder = "reactivity", treatment = "antihistamine", outcome = "asthma", covariates = "sex",
  n_boot = 200
)
strength
on_edge(strength, "{reactivity antihistamine sex} -> asthma; reactivity -> antihistamine")
\dontshow{\}) # examplesIf}
}
