% Written by tools/generate.py from the Python package. Do not edit.
\name{e_value}
\alias{e_value}
\title{The E-value of a risk, odds or hazard ratio, and of its confidence interval}
\description{
The E-value of a risk, odds or hazard ratio, and of its confidence interval.

It is RR + √(RR (RR \eqn{-}{−} 1)): the least risk ratio that a confounder would need with both the
treatment and the outcome to explain the association away (VanderWeele and Ding). It applies to a
ratio within strata of the covariates, such as a regression's. For a standardised ratio, use the
fit's \verb{tipping_point}, or its "contour" plot.
}
\usage{
e_value(
  estimate,
  conf_low = NULL,
  conf_high = NULL,
  scale = "rr",
  rare = NULL,
  baseline_risk = NULL,
  null = 1
)
}
\arguments{
\item{estimate}{The ratio; or a fit of one comparison whose ratio is the same in every stratum, as
with no covariates or a log-linear model.}
\item{conf_low}{Its confidence limits. Only the one nearer to \verb{null} is needed.}
\item{conf_high}{Its confidence limits. Only the one nearer to \verb{null} is needed.}
\item{scale}{"rr" for a risk or rate ratio, "or" for an odds ratio, or "hr" for a hazard ratio.}
\item{rare}{For an odds or hazard ratio: TRUE if the risk is under about 15\%, so that the ratio can
stand for a risk ratio. By default the outcome is taken as common, which gives the smaller E-value.}
\item{baseline_risk}{For an odds or hazard ratio, in place of \verb{rare}: the risk without the
treatment.}
\item{null}{The true ratio to be reached, on the same scale.}
}
\value{
With \verb{estimate}; \verb{interval}, which is 1 if the interval includes \verb{null} and NULL if
no limit was given; and \verb{tidy}.
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
e_value(1.8, conf_low = 1.3, conf_high = 2.5)
\dontshow{\}) # examplesIf}
}
