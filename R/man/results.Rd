\name{results}
\alias{results}
\alias{tidy}
\alias{glance}
\alias{diagnostics}
\alias{print.boundfit_result}
\alias{summary.boundfit_result}
\alias{as.data.frame.boundfit_result}
\alias{tidy.boundfit_result}
\alias{glance.boundfit_result}
\alias{confint.boundfit_result}
\alias{coef.boundfit_result}
\alias{vcov.boundfit_result}
\alias{plot.boundfit_result}
\alias{autoplot.boundfit_result}
\title{Print, tidy and plot a result}
\description{
A result is a list whose parts have the names of the Python attributes, such as \code{fit$gamma}. A
verdict is a logical, and its parts, such as \code{verdict$reason}, are read in the same way.

After \code{\link{saveRDS}}, all but \code{coef}, \code{vcov}, \code{plot} and \code{diagnostics} work without
Python. Those, and follow-up calls such as \code{\link{sensitivity}}, need the same version of
boundfit. Like a \code{glm}, a saved fit holds its data and can hold code: share
\code{\link{to_json}} instead, and load only files that you trust.
}
\usage{
\method{print}{boundfit_result}(x, ...)
\method{summary}{boundfit_result}(object, ...)
\method{as.data.frame}{boundfit_result}(x, row.names = NULL, optional = FALSE, ...)
\method{tidy}{boundfit_result}(x, conf.int = TRUE, conf.level = NULL, ...)
\method{glance}{boundfit_result}(x, ...)
\method{confint}{boundfit_result}(object, parm, level = NULL, ...)
\method{coef}{boundfit_result}(object, ...)
\method{vcov}{boundfit_result}(object, ...)
\method{plot}{boundfit_result}(x, kind = NULL, ...)
diagnostics(x)
}
\arguments{
\item{x, object}{A result.}
\item{row.names, optional}{As for \code{\link{as.data.frame}}.}
\item{conf.int}{Whether to keep the columns \code{conf_low} and \code{conf_high}.}
\item{conf.level, level}{The confidence level, which must be the fit's own.}
\item{parm}{Rows of the table: by number, by name, or by their term or method.}
\item{kind}{For bounds: "bounds", "sensitivity", "contour", "dose" or "overlap".}
\item{...}{For \code{plot}, the picture's options. Bounds take \code{term}, \code{method},
\code{level} and \code{group}; "sensitivity" and "contour" also take \code{gammas}, \code{null} and
\code{benchmarks}, and "contour" \code{exposure_limits}. Effects under interference take
\code{shares} and \code{terms}. A wrong option's error lists the right ones.}
}
\value{
\code{tidy} and \code{as.data.frame} give the table that Python gives, and \code{summary} prints it
under the summary. \code{glance} gives one row, and \code{confint} a matrix of the limits.
\code{coef} gives a stated model's coefficients, or under interference a table of every model's, and
\code{vcov} their covariance.
\code{plot} and \code{ggplot2::autoplot} give a ggplot. \code{diagnostics} gives the overlap,
effective sample sizes and losses, and how a stated model failed its check.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
fit <- confounding_bounds(simulate_antihistamine(), "antihistamine", "asthma", bounds = 2)
glance(fit)
confint(fit, "ratio")
plot(fit, "sensitivity", term = "difference")
\dontshow{\}) # examplesIf}
}
