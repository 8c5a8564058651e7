# Time boundfit, called from R, against boot with glm; and the crossing of a large frame.
# Run as `Rscript benchmarks/r_speed.R`, with the R package installed and causaldata in its Python.

library(boundfit, warn.conflicts = FALSE)

replicates <- 2000
seconds <- function(code) system.time(code)[["elapsed"]]
start_up <- seconds(stopifnot(boundfit_available()))

file <- tempfile(fileext = ".csv")
source_frame <- reticulate::import("causaldata.nhefs_complete", convert = FALSE)$load_pandas()$data
invisible(source_frame$to_csv(file, index = FALSE))
formula <- death ~ qsmk + sex + race + age + I(age^2) + factor(education) + smokeintensity +
  I(smokeintensity^2) + smokeyrs + I(smokeyrs^2) + factor(exercise) + factor(active) + wt71 +
  I(wt71^2) + qsmk:smokeintensity
nhefs <- read.csv(file)[all.vars(formula)]

ours <- function() {
  confounding_bounds(nhefs, "qsmk", formula = formula, bounds = 1.5, n_boot = replicates, n_jobs = 1)
}
risks <- function(data, rows) {
  sample <- data[rows, ]
  model <- glm(formula, binomial(), sample)
  vapply(0:1, function(a) mean(predict(model, replace(sample, "qsmk", a), "response")), 0)
}
set.seed(1)
first <- seconds(fit <- ours())
later <- median(replicate(5, seconds(ours())))
theirs <- seconds(drawn <- boot::boot(nhefs, risks, replicates))
stopifnot(abs(tidy(fit)$estimate[1:2] - drawn$t0) < 1e-6)

rows <- 1e6
large <- data.frame(
  a = rbinom(rows, 1, 0.5), y = runif(rows) < 0.3, age = sample(20:80, rows, TRUE),
  site = factor(sample(letters, rows, TRUE)), town = sample(month.name, rows, TRUE),
  seen = Sys.Date() - sample(999, rows, TRUE), matrix(rnorm(4 * rows), rows)
)
large$age[1] <- NA
# The one missing value stops the call as soon as Python has all ten columns and has read them.
crossing <- median(replicate(3, seconds(stopifnot(grepl("'age' has 1", tryCatch(
  confounding_bounds(large, "a", "y", names(large)[-(1:2)]),
  boundfit_input_error = conditionMessage
))))))

cat(sep = "", "| job | seconds | times faster than boot |\n|---|---|---|\n", sprintf(
  "| %s | %.2f | %s |\n",
  c(
    "NHEFS, 2,000 replicates: boot with glm", "boundfit, one core", "boundfit, first call",
    "starting Python, once a session", "a million rows by 10 columns, crossed and read"
  ),
  c(theirs, later, first, start_up, crossing),
  c("", sprintf("%.0f", theirs / c(later, first)), "", "")
))
