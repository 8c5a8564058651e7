test_that("terms mean what they mean to glm", {
  knots <- c(40, 55)
  expect_as_glm(y ~ a * splines::ns(age, knots = knots) + site)
  expect_as_glm(y ~ a + relevel(site, "north") + cut(age, 3) + I(as.numeric(site) * age))
  expect_as_glm(y ~ 0 + site + a:site + poly(age, weight, degree = 2))
  expect_as_glm(y ~ a * age + I(a * age^2) + ifelse(site == "east", "yes", "no"))
  expect_as_glm(y ~ a + I(site %in% c("east", "north")) + ordered(age %/% 20))
  expect_as_glm(visits ~ a + age + offset(log(years)), family = poisson())
  expect_as_glm(visits ~ a + age + offset(a * log(years)), family = quasipoisson())
})

test_that("a family keeps its link", {
  expect_as_glm(y ~ a + age, family = binomial("probit"))
  expect_no_warning(quick(formula = weight ~ a, family = Gamma("identity")))
  expect_as_glm(weight ~ a + age, family = Gamma())
  expect_as_glm(weight ~ a + age, family = gaussian)
})

test_that("the dot, subtraction and backticks work", {
  data <- study[c("y", "a", "age", "weight")]
  names(data)[3:4] <- c("age at `entry`", "gr\u00f6\u00dfe")
  expect_as_glm(y ~ ., data)
  expect_as_glm(y ~ a + log(`age at \`entry\``), data)
  data$notes <- NA
  expect_equal(standardised(quick(data, formula = y ~ . - notes)), by_glm(y ~ ., data[1:4]))
  expect_equal(standardised(quick(formula = "y ~ a + I(age^2)")), by_glm(y ~ a + I(age^2)))
  expect_equal(standardised(quick(formula = ~ a + age, outcome = "y")), by_glm(y ~ a + age))
})

test_that("transforms are frozen at the fit", {
  line <- data.frame(a = rep(1:12, 5), x = rep(c(3, 1, 4, 1.5, 9), each = 12))
  line$y <- 2 * line$a + line$x
  formulas <- c(
    y ~ I(a - mean(a)) + x, y ~ scale(a) + x, y ~ I(scale(a, TRUE, TRUE) * 2) + x,
    y ~ poly(a, 2) + x, y ~ splines::bs(a, 4) + x, y ~ I(a / max(a)) + x
  )
  for (formula in formulas) {
    fit <- quick(line, formula = formula, family = "gaussian", levels = c(2, 5))
    expect_equal(diff(standardised(fit)), 6)
  }
  plain <- by_glm(y ~ a + age)
  expect_equal(standardised(quick(formula = y ~ relevel(factor(a), "1") + age)), plain)
  expect_equal(standardised(quick(formula = y ~ as.numeric(factor(a)) + age)), plain)
})

test_that("knots are placed among people, however their rows are merged or counted", {
  formula <- y ~ a + splines::ns(age, 4)
  data <- transform(study, age = round(age^2 / 300))
  expect_as_glm(formula, data)
  counts <- aggregate(list(n = rep(1, nrow(data))), data[c("y", "a", "age")], sum)
  fit <- quick(counts, formula = formula, frequency = "n")
  expect_equal(standardised(fit), by_glm(formula, data), tolerance = 1e-7)
})

test_that("a target frame uses the study's transforms", {
  formula <- y ~ a * site + poly(age, 2)
  older <- study[study$age > 50 & study$site != "south", c("age", "site")]
  older$site <- as.character(older$site)
  fit <- quick(formula = formula, target = older)
  expect_equal(standardised(fit), by_glm(formula, over = older))
})

test_that("dates, text and labelled codes are themselves inside a formula", {
  data <- transform(study, town = paste0(site, " "), seen = as.Date("2020-01-01") + age * 9)
  data$hour <- as.POSIXct("2020-01-01", tz = "UTC") + data$age * 3600
  expect_as_glm(y ~ a + format(seen, "%Y") + I(town == "east ") + I(format(hour, "%H") < 12), data)
  skip_if_not_installed("haven")
  data$grade <- haven::labelled(c(1, 2, 7, 9)[study$site], c(low = 1, mid = 7, high = 9))
  expect_as_glm(y ~ a + factor(grade), data)
  expect_as_glm(y ~ a + haven::as_factor(grade), data)
})

test_that("a label with a combining accent is still R's own", {
  arms <- c("e\u0301tude", "base")
  data <- transform(study, a = factor(arms[a + 1], arms))
  formula <- y ~ I(a == "e\u0301tude") + age
  expect_equal(standardised(quick(data, formula = formula)), by_glm(y ~ a + age))
})

test_that("terms that cannot follow the treatment are refused", {
  outside <- study$age
  expect_refused(quick(formula = y ~ rank(a) + age), "depends on other rows")
  expect_refused(quick(formula = y ~ a + cumsum(age)), "depends on other rows")
  expect_refused(quick(formula = y ~ a + ave(a, site)), "depends on other rows")
  expect_refused(quick(formula = y ~ a + study$age), "a column of the data")
  expect_error(quick(formula = y ~ a + I(age * outside)), class = "boundfit_input_error")
  expect_refused(quick(formula = y ~ a + agee), "Did you mean 'age'?")
  expect_refused(quick(formula = y ~ a + (1 | site)), "in cluster=")
  expect_refused(quick(formula = log(weight) ~ a), "must be one column")
  expect_refused(quick(formula = y ~ a + spline_of(age)), "spline_of")
  expect_refused(quick(formula = y ~ a + log(visits)), "missing or infinite")
  expect_refused(quick(transform(study, age = paste(age)), formula = y ~ a + age), "as text")
})

test_that("later calls get the formula's matrices too", {
  fit <- quick(formula = y ~ a + I(age^2) + site, bounds = 1.5)
  squared <- transform(study, age = age^2)
  same <- quick(squared, outcome = "y", covariates = c("age", "site"), family = binomial)
  expect_equal(benchmark(fit)$gamma, benchmark(same)$gamma, tolerance = 1e-6)
  expect_equal(coef(fit), coef(glm(y ~ a + I(age^2) + site, binomial, study)), tolerance = 1e-6)
})

test_that("formulas serve with censoring and a partly observed confounder", {
  both <- function(data, ...) {
    with_formula <- quick(data, formula = y ~ a + age, family = binomial, ...)
    with_names <- quick(data, outcome = "y", covariates = "age", family = binomial, ...)
    expect_equal(tidy(with_formula), tidy(with_names), tolerance = 1e-6)
  }
  both(study, time = "years", horizon = 3)
  partly <- transform(study, heavy = ifelse(seq_along(a) > 400, NA, weight > 75))
  both(partly, confounder = "heavy")
  strength <- function(...) estimate_edge_bounds(partly, "heavy", "a", ..., n_boot = 0)$gamma
  rescaled <- strength(formula = y ~ scale(age) + (heavy == 0) * factor(a))
  expect_equal(strength(formula = y ~ a * heavy + age), rescaled, tolerance = 1e-6)
})

test_that("an identified effect takes R's formulas for its regressions", {
  formula <- y ~ a * splines::ns(age, 3)
  effect <- estimate_effect(
    study, "a <- age -> y; a -> y", c(a = 1), "y",
    formulas = list(formula), n_boot = 20
  )
  expect_equal(effect$estimate, by_glm(formula, levels = 1), tolerance = 1e-7)
})
