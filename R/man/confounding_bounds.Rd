% Written by tools/generate.py from the Python package. Do not edit.
\name{confounding_bounds}
\alias{confounding_bounds}
\title{Bound a causal effect, given a limit on what unmeasured confounders can do}
\description{
Bound a causal effect, given a limit on what unmeasured confounders can do.

It fits E(Y | a, c), averages the predictions at each treatment level, and applies VanderWeele and
Tan's bounds and the sharp bounds, with bootstrap intervals. By default the estimate is flexible and
doubly robust. \verb{formula} or \verb{family} states a regression, which is then checked.
}
\usage{
confounding_bounds(
  data,
  treatment = NULL,
  outcome = NULL,
  covariates = NULL,
  formula = NULL,
  levels = NULL,
  reference = NULL,
  event = NULL,
  threshold = NULL,
  outcome_range = NULL,
  time = NULL,
  horizon = NULL,
  censored = NULL,
  entry = NULL,
  bounds = NULL,
  graph = NULL,
  confounder = NULL,
  sampling_probability = NULL,
  confounder_range = NULL,
  exposure_limit = NULL,
  cross_check = FALSE,
  family = NULL,
  offset = NULL,
  learner = NULL,
  propensity_learner = NULL,
  propensity = NULL,
  folds = NULL,
  repeats = NULL,
  weights = NULL,
  frequency = NULL,
  cluster = NULL,
  strata = NULL,
  design = NULL,
  subset = NULL,
  target = "all",
  by = NULL,
  missing = "raise",
  labels = NULL,
  n_boot = 2000,
  conf_level = 0.95,
  seed = NULL,
  n_jobs = NULL,
  progress = NULL
)
}
\arguments{
\item{data}{A pandas, polars or Arrow frame, or a list of multiply imputed copies of one; or a Dask
frame, which is analysed by partition; or a fitted statsmodels formula model, which gives the rows,
formula, family, weights, offset and clusters.}
\item{treatment}{The treatment's column, or several for a joint treatment.}
\item{outcome}{The outcome's column: binary, a count, or a measurement of either sign.}
\item{covariates}{The measured confounders' columns. Their curves and interactions are found from
the data.}
\item{formula}{The outcome model as for \verb{glm}, such as
\verb{y ~ a * sex + splines::ns(age, 4)}, in place of \verb{outcome} and \verb{covariates}.}
\item{levels}{The treatment's values to compare. A continuous treatment needs them. For a joint
treatment, each is a vector in a list, or a row of a data frame.}
\item{reference}{The level that the others are compared with. By default the one with a label such
as "no", "control" or "placebo"; otherwise the lowest number, or a factor's first level.}
\item{event}{The outcome's value that counts as the event, or several. By default "yes", or the
second of a factor's two levels.}
\item{threshold}{Analyse the event that the outcome is above this value.}
\item{outcome_range}{The least and the most that a measured outcome could be, which caps the sharp
bounds.}
\item{time}{The column of follow-up times, for a censored outcome: numbers, durations or dates. With
a count and no \verb{horizon}, it is person-time, and the result is of rates.}
\item{horizon}{The time by which to give the risk, or several; by default, the whole curve. Each is
a number in the units of \verb{time}, or a duration such as "5 years".}
\item{censored}{The outcome's values that mean censoring, where 0, blank or "censored" does not say
it. Any other value that is not the event is a competing event.}
\item{entry}{The column of times at which people came under observation, for delayed entry or for
start and stop rows. With dates, follow-up is counted from it.}
\item{bounds}{\eqn{\Gamma}{Γ}, the largest factor by which unmeasured confounders can change the
mean outcome; a pair (\eqn{\Lambda}{Λ}_L, \eqn{\Lambda}{Λ}_H), whose ratio is \eqn{\Gamma}{Γ}; the
result of \verb{estimate_edge_bounds}; or that of \verb{elicit}, which can limit the treatment's
odds too, or the outcome on another scale. With no limit, the summary gives the one that would tip
the result.}
\item{graph}{A causal graph, or its dagitty text. It chooses or checks the covariates, and without
\verb{bounds} its edges' bounds give the limits.}
\item{confounder}{One or more columns that are known for only some rows, from which \eqn{\Gamma}{Γ}
is estimated.}
\item{sampling_probability}{The column of each row's known probability of having \verb{confounder}
measured. By default it is estimated from the outcome, the treatment and the covariates.}
\item{confounder_range}{The range over which a continuous \verb{confounder} is taken to vary, or a
named list from each to its range. By default, the observed range.}
\item{exposure_limit}{\eqn{\kappa}{κ}: the largest factor by which any level of the confounder is
commoner in one arm than in another, as in an E-value. \verb{elicit(treatment_odds=)} gives narrower
bounds.}
\item{cross_check}{Have R's dagitty check the graph and the adjustment set.}
\item{family}{"binomial", "poisson", "gaussian", "gamma" or a family such as Gamma(link = log), for
a regression on the formula or on the covariates' main effects. A formula without it is logistic for
an event or a bounded outcome, and otherwise quasi-Poisson, which has a log link.}
\item{offset}{A column that is added to the linear predictor, such as log follow-up time.}
\item{learner}{A learner for the outcome, to be cross-fitted: "auto", "additive", "linear", "lasso",
"forest" or "boosting".}
\item{propensity_learner}{The learner for the treatment, by the same names. By default "auto".}
\item{propensity}{The column of your own propensity scores, or one for each of over two levels.
Alone they give the weighted estimate, and with \verb{covariates} the doubly robust one.}
\item{folds}{The number of cross-fitting folds for a learner, or a column that gives each row's
fold.}
\item{repeats}{How many times a learner's cross-fitting is repeated on a new split. By default more
than once only for small data.}
\item{weights}{The column of sampling weights.}
\item{frequency}{The column that says how many identical people each row stands for.}
\item{cluster}{The column of clusters, which are resampled whole.}
\item{strata}{The column of survey strata.}
\item{design}{The result of \verb{survey}, \verb{case_control} or \verb{matched}, in place of
those.}
\item{subset}{The rows to analyse: a condition such as "age >= 65", or true or false for each. The
others stay in the sampling design.}
\item{target}{Whom the effect is for: "all", "treated", "untreated", "overlap" (people who could
have had either treatment), or a frame of covariates.}
\item{by}{One or more columns whose subgroups each get their own effect.}
\item{missing}{"raise" to refuse missing values in the columns used, or "drop" to leave those rows
out.}
\item{labels}{Names for summaries, plots and reports, by "column" or "column = level". That of
\verb{time} is its unit.}
\item{n_boot}{The number of bootstrap replicates; 0 gives no intervals. With enough data the
bootstrap is linearised, and any other number gives the same limits.}
\item{conf_level}{The confidence level.}
\item{seed}{The random seed. If it is NULL, one is drawn from R's generator, so \verb{set.seed()}
repeats a run.}
\item{n_jobs}{The number of cores; it never changes the numbers. By default large jobs use several.}
\item{progress}{Whether to show a progress bar. By default, after two seconds in a terminal or
notebook.}
}
\value{
It prints a summary, and has \verb{tidy}, \verb{sensitivity}, \verb{tipping_point},
\verb{benchmark}, \verb{negative_control}, \verb{counts}, \verb{balance}, \verb{plot}, \verb{report}
and \verb{to_json}.
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
children <- simulate_antihistamine()
fit <- confounding_bounds(
  children,
  treatment = "antihistamine", formula = asthma ~ antihistamine * sex, bounds = c(1, 2), seed = 1
)
fit
tidy(fit)
plot(fit)
\dontshow{\}) # examplesIf}
}
