% Written by tools/generate.py from the Python package. Do not edit.
\name{interference_effects}
\alias{interference_effects}
\title{Estimate direct, spillover and overall effects when people affect each other}
\description{
Estimate direct, spillover and overall effects when people affect each other.

Let m(x, \eqn{\alpha}{α}) be the mean outcome of a person whose treatment is set to x while each of
the others is treated with probability \eqn{\alpha}{α}, and m(\eqn{\alpha}{α}) = \eqn{\alpha}{α}
m(1, \eqn{\alpha}{α}) + (1 \eqn{-}{−} \eqn{\alpha}{α}) m(0, \eqn{\alpha}{α}). The direct effect is
m(1, \eqn{\alpha}{α}) \eqn{-}{−} m(0, \eqn{\alpha}{α}), the spillover m(0, \eqn{\alpha}{α})
\eqn{-}{−} m(0, \eqn{\alpha}{α}\eqn{_0}{₀}), and the overall effect m(\eqn{\alpha}{α}) \eqn{-}{−}
m(\eqn{\alpha}{α}\eqn{_0}{₀}).
}
\usage{
interference_effects(
  data,
  treatment,
  outcome,
  covariates = NULL,
  group = NULL,
  network = NULL,
  id = NULL,
  mediator = NULL,
  share = 0.5,
  reference_share = 0,
  bounds = NULL,
  reference = NULL,
  event = NULL,
  threshold = NULL,
  outcome_range = NULL,
  family = NULL,
  exposure = NULL,
  interaction = NULL,
  peer_covariates = NULL,
  method = NULL,
  n_chains = NULL,
  weights = NULL,
  missing = "raise",
  n_boot = NULL,
  conf_level = 0.95,
  seed = NULL,
  n_jobs = NULL,
  progress = NULL
)
}
\arguments{
\item{data}{One row for each person.}
\item{treatment}{A column with two values.}
\item{outcome}{The outcome's column.}
\item{covariates}{The columns to adjust for, both a person's own and their contacts'.}
\item{group}{A column of independent groups, such as households, of any sizes. People affect only
their own group, and whole groups are resampled. Give this or \verb{network}.}
\item{network}{Who is tied to whom: a data frame with one row for each tie, such as
\verb{igraph::as_data_frame(g)}; or an adjacency matrix, dense or sparse, whose rows are named by id
or are in the order of \verb{data}.}
\item{id}{The column that holds the network's node names; by default, the row names of \verb{data}.}
\item{mediator}{A binary or continuous column that carries all of the effect of a person's own
treatment. The effects then come from the front-door formula, which allows hidden confounding of
each person's own treatment and outcome.}
\item{share}{\eqn{\alpha}{α}, the probability of treatment under the policy; or several.}
\item{reference_share}{\eqn{\alpha}{α}\eqn{_0}{₀}, that of the policy to compare with.}
\item{bounds}{For groups: \eqn{\Gamma}{Γ}, a pair (\eqn{\Lambda}{Λ}_L, \eqn{\Lambda}{Λ}_H), or any
limits from \verb{elicit}. They are on all members' unmeasured confounders together.}
\item{reference}{The treatment's value that means untreated; by default, the lower one.}
\item{event}{The outcome's label that counts, if it has labels.}
\item{threshold}{Analyse the risk that the outcome is above this value.}
\item{outcome_range}{For groups: the least and the most that the outcome could be.}
\item{family}{For groups: "binomial", "poisson", "gaussian", "gamma" or a family such as Gamma(link
= log). By default the model is logistic for a binary outcome, linear for one with negative values,
and otherwise log-linear; and it finds its own curves and interactions, which naming \verb{family}
or \verb{exposure} turns off. On a network it is "binomial" (auto-logistic) for a binary outcome,
and otherwise "gaussian" (auto-Gaussian).}
\item{exposure}{How contacts' treatments and covariates enter the models: as a "share" (their mean,
the default for groups) or a "count" (their sum, the default on a network).}
\item{interaction}{Whether the effect of a person's own treatment varies with their exposure, on the
model's scale. By default it does in groups, and does not on a network.}
\item{peer_covariates}{The contacts' columns to adjust for, if not \verb{covariates};
\verb{character()} for none.}
\item{method}{On a network: "pseudo-likelihood" (the default), or "coding", which fits only a set of
people with no ties among them and is less precise.}
\item{n_chains}{On a network: the number of independent simulations. More of them lessen the
simulation error. By default there are 51,200 divided by the number of people, and at least 16.}
\item{weights}{For groups: the column of sampling weights. One of 0 still counts as a contact.}
\item{missing}{"raise", or for groups "drop": a person with no outcome then still counts as a
contact, and a group in which any other value is missing is left out whole.}
\item{n_boot}{The number of bootstrap replicates; 0 for no intervals. For groups the default is
2,000. On a network the default is the neighbour sandwich, and a number asks for a parametric
bootstrap instead.}
\item{conf_level}{The intervals' level.}
\item{seed}{The random seed. If it is NULL, one is drawn from R's generator, so \verb{set.seed()}
repeats a run.}
\item{n_jobs}{The number of cores to use; by default, all of them for a large job.}
\item{progress}{Whether to show a progress bar; by default, for a long job only.}
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
set.seed(1)
people <- data.frame(house = rep(1:300, each = 3), vaccine = rbinom(900, 1, 0.5))
people$flu <- rbinom(900, 1, 0.5 - 0.1 * people$vaccine - 0.2 * ave(people$vaccine, people$house))
fit <- interference_effects(
  people,
  treatment = "vaccine", outcome = "flu", group = "house", bounds = 1.2, n_boot = 200
)
fit
means(at(fit, c(0.25, 0.75)))
\dontshow{\}) # examplesIf}
}
