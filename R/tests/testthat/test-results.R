fit <- confounding_bounds(study, "a", formula = y ~ a + age, bounds = 1.5, n_boot = 100, seed = 1)

test_that("results have R's usual methods", {
  table <- tidy(fit)
  expect_identical(class(table), "data.frame")
  expect_identical(as.data.frame(fit), table)
  expect_output(print(summary(fit)), "Risk ratio.*conf_high")
  expect_identical(glance(fit)[c("gamma", "n")], data.frame(gamma = 1.5, n = 600L))
  expect_identical(unname(confint(fit)), cbind(table$conf_low, table$conf_high))
  expect_named(confint(fit, "sharp ratio 1")[1, ], c("2.5 %", "97.5 %"))
  expect_identical(nrow(confint(fit, "ratio")), 3L)
  expect_refused(confint(fit, level = 0.9), "refit")
  expect_refused(confint(fit, "odds"), "no row")
  expect_refused(tidy(fit, exponentiate = TRUE), "exponentiate")
})

test_that("follow-up calls work on a saved result, or say to refit", {
  saved <- unserialize(serialize(fit, NULL))
  expect_identical(sensitivity(saved, 1.5)[names(tidy(fit))], tidy(fit))
  expect_identical(benchmark(saved), benchmark(fit))
  attr(saved, "boundfit")$state$pickle <- as.raw(1:9)
  expect_refused(tipping_point(saved), "refit")
  attr(saved, "boundfit")$state$version <- "0.0.1"
  expect_refused(tipping_point(saved), "made by boundfit 0.0.1")
})

test_that("set.seed() repeats a run", {
  run <- function() tidy(confounding_bounds(study, "a", "y", n_boot = 50))
  set.seed(3)
  first <- run()
  expect_false(identical(run(), first))
  set.seed(3)
  expect_identical(run(), first)
})

test_that("errors are classed, in R's spelling, and name the user's call", {
  error <- expect_refused(confounding_bounds(study, "a", "y", bounds = c(1.2, 2)), "bounds=c(1, 2)")
  expect_identical(conditionCall(error), quote(confounding_bounds()))
  expect_refused(quick(outcome = "y", progress = NA), "TRUE or FALSE, not NA")
  expect_refused(quick(outcome = "y", treatment = "weight"), "use factor()")
  expect_refused(estimate_effect(study, "a -> y", treatment = "a"), "treatment=list('a' = 1)")
  expect_refused(parse_graph("A -> B -> A"), "cycle", "boundfit_graph_error")
  treated <- study[study$a == 1, ]
  expect_refused(quick(treated, outcome = "y"), "every", "boundfit_not_estimable_error")
  expect_refused(confounding_bounds(study, "a", "y", weights = years), "weights = \"years\"")
  expect_refused(e_value(), "estimate= is needed")
  expect_refused(quick(as.matrix(study), outcome = "y"), "must be a data frame")
  expect_refused(quick(outcome = "y", learner = glm), "Choose one by name")
  expect_refused(means(fit), "boundfit_interference_effects")
})

test_that("warnings from Python and from a formula are R warnings", {
  noisy <- function(x) {
    warning("a remark")
    x
  }
  expect_warning(quick(formula = y ~ a + noisy(age)), "a remark", class = "boundfit_warning")
  thin <- data.frame(C = rep(0:1, c(40, 3)), A = c(rep(0:1, 20), 0, 0, 1))
  thin$Y <- rep_len(c(0, 1, 1), 43)
  expect_warning(
    estimate_effect(thin, "A <- C -> Y; A -> Y", c(A = 1), "Y", n_boot = 50),
    "too narrow",
    class = "boundfit_warning"
  )
})

test_that("results are arguments of other calls", {
  opinions <- elicit(experts = list(first = elicit(risk_ratio = 1.8), second = 1.4))
  expect_identical(quick(outcome = "y", bounds = opinions)$gamma, 1.8)
  expect_identical(elicit(confounders = c(smoking = 2, poverty = 1.5))$gamma, 3)
})

test_that("every picture is a ggplot that draws on a pdf device", {
  learned <- confounding_bounds(study, "a", "y", "age", learner = "linear", n_boot = 50)
  expect_identical(nrow(tidy(diagnostics(learned))), 2L)
  dose <- confounding_bounds(
    study, "age", "y",
    family = binomial, levels = 3:6 * 10, bounds = 1.2, n_boot = 50
  )
  households <- transform(study, house = rep(1:200, 3))
  pictures <- list(
    plot(fit), plot(fit, "sensitivity"), ggplot2::autoplot(fit, "contour", term = "difference"),
    plot(learned, "overlap"), plot(dose, term = "ratio"), plot(quick(outcome = "y", bounds = 2)),
    plot(estimate_effect(study, "a -> y", c(a = 1), "y", n_boot = 50)),
    plot(interference_effects(households, "a", "y", group = "house", bounds = 1.1, n_boot = 50)),
    plot(parse_graph("U [latent]; U -> Y [upper=2]; A <-> Y"))
  )
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  for (picture in pictures) expect_no_warning(print(picture))
  ratios <- tidy(fit)[tidy(fit)$term == "ratio", ]
  expect_equal(10^ggplot2::layer_data(pictures[[1]], 2)$xmax, ratios$conf_high)
  expect_refused(plot(fit, colour = "red"), "ggplot2 layers")
})

test_that("only a stated regression has coefficients", {
  model <- glm(y ~ a + age, binomial, study, control = list(epsilon = 1e-12))
  expect_equal(vcov(fit), vcov(model), tolerance = 1e-5)
  named <- quick(outcome = "y", covariates = "age", family = binomial)
  expect_equal(unname(coef(named)), unname(coef(model)), tolerance = 1e-6)
  for (covariate in c("age", "site")) {
    default <- quick(outcome = "y", covariates = covariate)
    expect_refused(coef(default), "pass family= or a formula")
    expect_refused(vcov(default), "pass family= or a formula")
  }
  expect_refused(vcov(quick(list(study, study), formula = y ~ a)), "one data frame")
})

test_that("a gap in overlap is refused, with a way out", {
  data <- transform(study, a = ifelse(age > 60, 1, a))
  expect_refused(
    quick(data, outcome = "y", covariates = "age"), "target=\"overlap\"",
    "boundfit_not_estimable_error"
  )
  overlap <- quick(data, outcome = "y", covariates = "age", target = "overlap")
  expect_match(format(overlap)[1], "people who could have had either")
  expect_identical(diagnostics(overlap)$doubts, character())
})

test_that("a formula is checked, and its lines and factors are named", {
  set.seed(1)
  data <- data.frame(x = rnorm(2000), z = rnorm(2000), v = rnorm(2000), region = 1:4)
  data$a <- rbinom(2000, 1, plogis(data$x^2 - 1))
  data$y <- rbinom(2000, 1, plogis(data$x^2 - 1.5 + (data$region == 2)))
  wrong <- quick(data, formula = y ~ a + x + region)
  expect_match(wrong$doubts, "lacks a curve in x")
  expect_output(print(wrong), "Check: +The model lacks a curve in x")
  right <- quick(data, formula = y ~ a + poly(x, 2) + splines::ns(z, 3) + factor(region) + v)
  expect_identical(right$doubts, character())
  expect_output(print(right), "As straight lines: v. As factors: region.", fixed = TRUE)
  expect_refused(quick(data, formula = y ~ a + region, by = "region"), "a * factor(region)")
})

test_that("every result that holds an effect has the same follow-up calls", {
  set.seed(1)
  people <- data.frame(home = rep(1:150, each = 3), a = rbinom(450, 1, 0.5), w = runif(450, 1, 2))
  people$y <- rbinom(450, 1, 0.2 + 0.3 * people$a)
  asked <- list(people, treatment = "a", outcome = "y", bounds = 1.5, weights = "w", n_boot = 50)
  bounded <- list(
    do.call(confounding_bounds, asked),
    do.call(interference_effects, c(asked, group = "home"))
  )
  identified <- estimate_effect(people, "a -> y", treatment = c(a = 1), outcome = "y", n_boot = 50)
  for (fit in c(bounded, list(identified))) {
    stored <- from_json(to_json(fit))
    expect_equal(tidy(stored)$estimate, tidy(fit)$estimate)
    expect_identical(format(stored), format(fit))
    expect_s3_class(plot(stored), "ggplot")
    expect_match(report(fit, format = "markdown"), "For a paper")
  }
  for (fit in bounded) {
    expect_equal(sensitivity(fit, 1.5)$upper, tidy(fit)$upper)
    expect_equal(tipping_point(from_json(to_json(fit)))$gamma, tipping_point(fit)$gamma)
    expect_error(sensitivity(from_json(to_json(fit)), 2), "Refit")
  }
})

test_that("limits on both edges, and a negative control, are at hand", {
  limit <- elicit(odds_ratio = 2, prevalence = c(0.25, 0.5))
  published <- tidy(bounds_from_means(0.2, 0.1, limit, share_treated = 0.5))
  upper <- published$upper[published$method == "sharp"][2]
  expect_equal(2 * upper - 0.2, 0.238813, tolerance = 1e-5)

  fit <- quick(outcome = "y", covariates = "age", bounds = limit)
  alone <- tipping_point(quick(outcome = "visits", covariates = "age"), term = "ratio")
  expect_equal(negative_control(fit, "visits", data = study)$gamma, alone$gamma[2])
  expect_refused(negative_control(fit, "visits"), "data")

  signs <- "U [latent]; U -> a [lower=1]; U -> visits [lower=1]; a -> visits"
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_no_warning(print(plot(quick(outcome = "visits", graph = signs))))
  expect_no_warning(print(plot(fit, "contour")))
})

test_that("designs, labels, counts and balance are at hand", {
  study$school <- seq_len(nrow(study)) %% 30
  fit <- quick(
    study,
    outcome = "y", covariates = c("age", "site"), design = survey("years", cluster = "school"),
    subset = study$weight > 60, labels = c(y = "illness", "a = 1" = "treated")
  )
  kept <- study[study$weight > 60, ]
  expect_equal(counts(fit)$events, as.vector(tapply(kept$y, kept$a, sum)))
  expect_output(print(fit), "treated vs 0\\) on the risk of illness")
  expect_equal(balance(fit, "weight", data = study)$covariate, "weight")
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_no_warning(print(plot(fit, "balance")))

  risks <- c(north = 0.01, east = 0.02, south = 0.03)
  sampled <- quick(outcome = "y", design = case_control(risks, matched_on = "site"))
  expect_lt(max(standardised(sampled)), 0.04)
  expect_equal(standardised(bounds_from_means(c(30, 100), c(20, 200), 2)), c(0.1, 0.3))
})
