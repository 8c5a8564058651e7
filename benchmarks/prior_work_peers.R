# The estimates of survey, and of MatchIt with marginaleffects, for prior_work_peers.py.
suppressMessages({
  library(survey)
  library(MatchIt)
  library(marginaleffects)
})
folder <- commandArgs(TRUE)[1]
found <- list()
keep <- function(name, data, estimate, error) {
  write.csv(data, file.path(folder, paste0(name, ".csv")), row.names = FALSE)
  found[[name]] <<- data.frame(name, estimate = c(estimate), error = c(error))
}
crude <- function(name, design, data) {
  means <- svyby(~y, ~a, design, svymean, covmat = TRUE, na.rm = TRUE)
  difference <- svycontrast(means, c(-1, 1))
  keep(name, data, coef(difference), SE(difference))
}
adjusted <- function(name, design, data, formula) {
  model <- svyglm(formula, design)
  keep(name, data, coef(model)["a"], SE(model)["a"])
}
with_replicates <- function(design) {
  cbind(design$variables, rep = weights(design, "analysis"), scale = design$scale)
}

data(nhanes)
nhanes <- transform(nhanes, y = HI_CHOL, a = RIAGENDR - 1)
design <- svydesign(~SDMVPSU, strata = ~SDMVSTRA, weights = ~WTMEC2YR, nest = TRUE, data = nhanes)
crude("nhanes", design, nhanes)
crude("nhanes, a subpopulation", subset(design, race == 3 & agecat != "(0,19]"), nhanes)
adjusted("nhanes, adjusted", design, nhanes, y ~ a + factor(race))
jackknife <- as.svrepdesign(design, "JKn", mse = TRUE)
crude("nhanes, jackknife", jackknife, with_replicates(jackknife))
writeLines(as.character(jackknife$scale * jackknife$rscales), file.path(folder, "scales.txt"))

data(api)
schools <- lapply(list(apistrat, apiclus1, apiclus2), transform, y = api00, a = 1 * (meals > 45))
stratified <- svydesign(~1, strata = ~stype, weights = ~pw, fpc = ~fpc, data = schools[[1]])
crude("apistrat", stratified, schools[[1]])
adjusted("apistrat, adjusted", stratified, schools[[1]], y ~ a + ell + mobility)
crude("apistrat, a subpopulation", subset(stratified, ell < 30), schools[[1]])
set.seed(1)
resampled <- as.svrepdesign(stratified, "bootstrap", replicates = 200, mse = TRUE)
crude("apistrat, bootstrap", resampled, with_replicates(resampled))
clustered <- svydesign(~dnum, weights = ~pw, fpc = ~fpc, data = schools[[2]])
crude("apiclus1", clustered, schools[[2]])
left_out <- as.svrepdesign(clustered, "JK1", mse = TRUE)
crude("apiclus1, jackknife", left_out, with_replicates(left_out))
crude("apiclus2", svydesign(~ dnum + snum, fpc = ~ fpc1 + fpc2, data = schools[[3]]), schools[[3]])

data(lalonde)
lalonde <- transform(lalonde, y = re78, a = treat)
from_matches <- function(name, formula, clusters, frame = match_data, ...) {
  data <- frame(matchit(a ~ age + educ + race + married + nodegree + re74 + re75, lalonde, ...))
  model <- lm(formula, data, weights = weights)
  if (!identical(clusters, "HC3")) clusters <- sandwich::vcovCL(model, data[all.vars(clusters)])
  effect <- avg_comparisons(model, variables = "a", vcov = clusters, newdata = subset(data, a == 1))
  keep(name, data, effect$estimate, effect$std.error)
}
from_matches("lalonde, pairs", y ~ a, ~subclass)
from_matches("lalonde, pairs, adjusted", y ~ a * (age + educ + re74 + re75), ~subclass)
from_matches("lalonde, two each", y ~ a, ~subclass, ratio = 2, caliper = 0.3)
from_matches("lalonde, with replacement", y ~ a, "HC3", replace = TRUE)
from_matches("lalonde, repeated rows", y ~ a, ~ subclass + id, get_matches, replace = TRUE)
write.csv(do.call(rbind, found), file.path(folder, "found.txt"), row.names = FALSE)
