\name{boundfit-package}
\alias{boundfit-package}
\alias{boundfit}
\alias{boundfit_available}
\title{Bounds on causal effects under limited unmeasured confounding}
\description{
Start with \code{\link{confounding_bounds}}. Every function calls the Python package of the same
name and version, so R and Python give the same numbers for the same seed.
}
\usage{
boundfit_available()
}
\value{
\code{boundfit_available} starts Python, and says whether the right version of boundfit is there.
If it is not, any other call gives the commands that install it.
}
\section{Data}{
Data frames, tibbles and data.tables are all taken, and only the columns that a call names are read.
As in \code{\link[stats]{glm}}, a factor's first level is the reference and its second the event.
Dates and times count in days. A haven-labelled column's declared missing codes are missing; it is
read as labels if every value has one, and otherwise as numbers.
}
\section{Formulas}{
R builds the model matrices, so a formula means what it means to \code{glm}. Knots, centres and
summaries such as \code{mean(age)} are frozen on the rows used. A term that still depends on other
rows, such as \code{rank(a)}, is refused. The left side must be one column.
}
\section{Errors and warnings}{
Every error has the class \code{boundfit_error}, and one or more of \code{boundfit_input_error},
\code{boundfit_graph_error}, \code{boundfit_not_estimable_error}, \code{boundfit_convergence_error},
\code{boundfit_setup_error} and \code{boundfit_internal_error}. Warnings have the class
\code{boundfit_warning}.
}
\examples{
boundfit_available()
}
