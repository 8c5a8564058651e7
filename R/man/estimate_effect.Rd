% Written by tools/generate.py from the Python package. Do not edit.
\name{estimate_effect}
\alias{estimate_effect}
\title{Estimate E(Y | do(a)) by the formula that \verb{identify} finds, with a bootstrap interval}
\description{
Estimate E(Y | do(a)) by the formula that \verb{identify} finds, with a bootstrap interval.
}
\usage{
estimate_effect(
  data,
  graph,
  treatment,
  outcome = NULL,
  reference = NULL,
  event = NULL,
  threshold = NULL,
  method = "auto",
  formulas = NULL,
  family = NULL,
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
\item{data}{One row for each independent copy of the graph: a person, or a dyad if the graph is a
dyad's. Each node in the formula needs a column of its name.}
\item{graph}{A DAG, ADMG, chain graph or segregated graph, its text, or a dagitty object.}
\item{treatment}{The value to which each treatment node is set, such as \verb{c(A = 1)}.}
\item{outcome}{One node; by default, the graph's \verb{[outcome]}.}
\item{reference}{Other values for the same nodes. The result then has a \verb{difference} and a
\verb{ratio}.}
\item{event}{The outcome's label that counts, if it has labels.}
\item{threshold}{Analyse the risk that the outcome is above this value.}
\item{method}{"tables" puts observed frequencies and cell means in the formula. "regression" puts
fitted models in it, and serves any formula without a ratio, such as the back-door and front-door
formulas. "auto" uses regression if a variable other than the outcome is a number with more than ten
values, or if \verb{formulas} or \verb{family} is given.}
\item{formulas}{The regressions of the outcome or a mediator, such as
\verb{list(Y ~ A * M + splines::ns(age, 4))}. By default each variable has a main effect, and the
treatments interact with the others if there are data enough.}
\item{family}{The outcome's model: "binomial", "poisson", "gaussian", "gamma" or a family such as
Gamma(link = log). By default it is logistic for an event, log-linear for a nonnegative outcome, and
otherwise linear. Naming it states the models: main effects, and the treatments' interactions if
there are data enough.}
\item{weights}{A column of sampling weights.}
\item{frequency}{A column that counts how many identical observations each row stands for.}
\item{cluster}{A column of groups that were sampled whole, and are resampled whole.}
\item{strata}{A column of the strata that were sampled separately.}
\item{missing}{"raise", or "drop" to use only the complete rows.}
\item{n_boot}{The number of bootstrap replicates; 0 for no intervals.}
\item{conf_level}{The intervals' level.}
\item{seed}{The random seed. If it is NULL, one is drawn from R's generator, so \verb{set.seed()}
repeats a run.}
\item{n_jobs}{The number of processes; by default, all cores for a large job.}
\item{progress}{Whether to show a progress bar; by default, for a long job only.}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
set.seed(1)
u <- rbinom(2000, 1, 0.5)
people <- data.frame(A = rbinom(2000, 1, 0.3 + 0.4 * u))
people$M <- rbinom(2000, 1, 0.2 + 0.6 * people$A)
people$Y <- rbinom(2000, 1, 0.1 + 0.3 * people$M + 0.3 * u)
estimate_effect(
  people, "A -> M -> Y; A <-> Y",
  treatment = c(A = 1), reference = c(A = 0), outcome = "Y"
)
\dontshow{\}) # examplesIf}
}
