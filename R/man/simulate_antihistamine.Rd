% Written by tools/generate.py from the Python package. Do not edit.
\name{simulate_antihistamine}
\alias{simulate_antihistamine}
\title{Simulate the antihistamine study of VanderWeele and Tan's Example 2}
\description{
Simulate the antihistamine study of VanderWeele and Tan's Example 2.

Air pollution and sex raise bronchial reactivity, which doubles the risk of asthma and, like
pollution, makes treatment likelier. So \eqn{\Gamma}{Γ} is 2, and the standardised risks are the
paper's: 0.06 with antihistamine and 0.25 without.
}
\usage{
simulate_antihistamine(n = 5000, seed = 0, hidden = FALSE)
}
\arguments{
\item{n}{The number of children.}
\item{seed}{The random seed. If it is NULL, one is drawn from R's generator, so \verb{set.seed()}
repeats a run.}
\item{hidden}{Also give the unmeasured columns, \verb{pollution} and \verb{reactivity}.}
}
\value{
A data frame with \verb{sex}, \verb{antihistamine} and \verb{asthma}.
}
\seealso{
\link{boundfit-package} for data, formulas and errors; \link{results}.
}
\examples{
\dontshow{if (boundfit_available()) withAutoprint(\{ # examplesIf}
head(simulate_antihistamine(100, hidden = TRUE))
\dontshow{\}) # examplesIf}
}
