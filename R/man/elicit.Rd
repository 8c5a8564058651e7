% Written by tools/generate.py from the Python package. Do not edit.
\name{elicit}
\alias{elicit}
\title{Turn what an expert or a paper says about a confounder into limits on it}
\description{
Turn what an expert or a paper says about a confounder into limits on it.

Give a figure about the outcome, among people with the same treatment and covariates; or
\verb{treatment_odds} or \verb{prevalence}, among people with the same covariates; or one of each.
}
\usage{
elicit(
  risk_ratio = NULL,
  odds_ratio = NULL,
  hazard_ratio = NULL,
  mean_ratio = NULL,
  mean_difference = NULL,
  non_event_ratio = NULL,
  treatment_odds = NULL,
  prevalence = NULL,
  conf_low = NULL,
  conf_high = NULL,
  baseline_risk = NULL,
  per = NULL,
  confounder_range = NULL,
  risks = NULL,
  means = NULL,
  bounds = NULL,
  confounders = NULL,
  experts = NULL,
  name = NULL,
  source = NULL,
  outcome = NULL,
  event = NULL,
  threshold = NULL,
  horizon = NULL
)
}
\arguments{
\item{risk_ratio}{The risk in one group of the confounder over that in the other. For more than two
groups, a list of each one's ratio against the same reference group.}
\item{odds_ratio}{The same on these scales, where they are used as they stand.}
\item{hazard_ratio}{The same on these scales, where they are used as they stand.}
\item{mean_ratio}{The same for an outcome that is a count, a rate or a measurement.}
\item{mean_difference}{The same as a difference δ, in the units of an outcome of either sign.}
\item{non_event_ratio}{The risk ratio for the event's absence, \eqn{\Gamma}{Γ}₋, alone or beside
another figure.}
\item{treatment_odds}{Tan's \eqn{\Lambda}{Λ}: the largest factor by which the confounder moves a
person's odds of treatment from those of people with the same covariates. Its odds ratio with the
treatment is a safe value.}
\item{prevalence}{The prevalences of a binary confounder in the two arms, which give
\eqn{\Lambda}{Λ}.}
\item{conf_low}{The confidence limits of the ratio or difference for the outcome, or lists of them.
The one farther from no effect is used.}
\item{conf_high}{The confidence limits of the ratio or difference for the outcome, or lists of them.
The one farther from no effect is used.}
\item{baseline_risk}{Converts an odds or hazard ratio to a risk ratio. It is the lowest risk that
the reference group has, in any arm and at any covariates, by the end of follow-up; or a range,
whose low end is used.}
\item{per}{For a ratio per unit of a continuous confounder, the size of that unit. By default 1.}
\item{confounder_range}{For a ratio per unit, the confounder's lowest and highest values. The lowest
is the reference group.}
\item{risks}{The risks, or the means, in the confounder's lowest and highest groups, or in all of
them.}
\item{means}{The risks, or the means, in the confounder's lowest and highest groups, or in all of
them.}
\item{bounds}{\eqn{\Gamma}{Γ} itself, or a pair (\eqn{\Lambda}{Λ}_L, \eqn{\Lambda}{Λ}_H), to be kept
with its source.}
\item{confounders}{A list of results of \verb{elicit}, or values of \eqn{\Gamma}{Γ}, one for each of
several confounders; or a named list from their names to these. Their factors multiply.}
\item{experts}{A list of results of \verb{elicit}, or values of \eqn{\Gamma}{Γ}, that are rival
opinions on the same confounders; or a named list from their sources to these. The largest is used.}
\item{name}{The confounder's name.}
\item{source}{Who said it, or where it was published.}
\item{outcome}{The outcome that the statement is about, as in \verb{confounding_bounds}. An analysis
that differs in any of those that are given here is refused.}
\item{event}{The outcome that the statement is about, as in \verb{confounding_bounds}. An analysis
that differs in any of those that are given here is refused.}
\item{threshold}{The outcome that the statement is about, as in \verb{confounding_bounds}. An
analysis that differs in any of those that are given here is refused.}
\item{horizon}{The outcome that the statement is about, as in \verb{confounding_bounds}. An analysis
that differs in any of those that are given here is refused.}
}
\value{
With \verb{gamma}, \verb{limits}, \verb{sentence} and \verb{tidy}. Pass it as \verb{bounds=}.
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
smoking <- elicit(risk_ratio = 1.8, conf_low = 1.3, conf_high = 2.5, name = "smoking")
both <- elicit(confounders = list(smoking, elicit(risks = c(0.10, 0.12), name = "poverty")))
both$gamma
\dontshow{\}) # examplesIf}
}
