skip_if_not_installed("survival")

columns <- c("age", "sex", "hgb", "mspike", "ptime", "pstat", "futime", "death")
mgus <- na.omit(survival::mgus2[columns])
mgus$months <- ifelse(mgus$pstat == 1, mgus$ptime, mgus$futime)
mgus$cause <- ifelse(mgus$pstat == 1, 1, 2 * mgus$death)

curves <- function(data, ...) {
  quick(data, treatment = "sex", outcome = "cause", event = 1, ...) # nolint: object_usage_linter.
}

test_that("the risks are survfit's, with ties and competing deaths", {
  fit <- curves(mgus, time = "months", horizon = c(120, 240))
  expect_equal(standardised(fit), c(.07348792, .05598100, .10504257, .09634199), tolerance = 1e-7)
  crude <- survival::survfit(survival::Surv(months, factor(cause)) ~ sex, mgus)
  expect_equal(standardised(fit), c(t(matrix(summary(crude, times = c(120, 240))$pstate[, 2], 2))))
  lost <- summary(crude, rmean = 200)$table[3:4, "rmean"]
  expect_equal(standardised(time_lost(fit, 200)), unname(lost))
})

test_that("they are survfit's with delayed entry, as is the restricted mean", {
  old <- mgus[mgus$age + mgus$months / 12 > 65, ]
  old <- transform(old, from = pmax(age, 65) * 12, to = age * 12 + months, id = seq_along(age))
  fit <- curves(old, time = "to", entry = "from", horizon = c(75, 85) * 12)
  crude <- survival::survfit(survival::Surv(from, to, factor(cause)) ~ sex, old, id = id)
  risks <- summary(crude, times = c(75, 85) * 12)$pstate[, 2]
  expect_equal(standardised(fit), c(t(matrix(risks, 2))))

  deaths <- quick(mgus, treatment = "sex", outcome = "death", time = "futime", horizon = 120)
  plain <- summary(survival::survfit(survival::Surv(futime, death) ~ sex, mgus), rmean = 120)
  expect_equal(standardised(time_lost(deaths, survival = TRUE)), unname(plain$table[, "rmean"]))
})

test_that("a difftime keeps its unit, and the curves are drawn", {
  mgus$followed <- as.difftime(mgus$months, units = "weeks")
  fit <- confounding_bounds(
    mgus, "sex",
    formula = cause ~ sex + age, event = 1, time = "followed", horizon = c(120, 240),
    bounds = elicit(hazard_ratio = 1.5), n_boot = 100
  )
  expect_equal(unique(confidence_band(fit)$time), c(120, 240))
  expect_output(print(fit), "by 240 weeks")
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_no_warning(print(plot(fit)))
  expect_refused(coef(fit), "binomial")
})
