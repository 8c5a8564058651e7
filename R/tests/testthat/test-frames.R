small <- data.frame(a = rep(0:1, each = 4, times = 5), y = rep(c(1, 0, 0, 0, 1, 1, 1, 0), 5))

test_that("tibbles and data.tables give the same table, and unused columns never matter", {
  skip_if_not_installed("tibble")
  skip_if_not_installed("data.table")
  expected <- tidy(quick(formula = y ~ a + site))
  odd <- tibble::as_tibble(study)
  odd$nested <- as.list(odd$age)
  odd$scaled <- scale(odd$age)
  expect_identical(tidy(quick(odd, formula = y ~ a + site)), expected)
  expect_identical(tidy(quick(data.table::as.data.table(study), formula = y ~ a + site)), expected)
  scaled <- quick(odd, outcome = "y", covariates = "scaled", family = binomial)
  expect_equal(standardised(scaled), by_glm(y ~ a + age))
  expect_refused(quick(odd, outcome = "y", covariates = "nested"), "Column 'nested'")
})

test_that("NA is missing in every kind of column", {
  skip_if_not_installed("haven")
  columns <- list(
    study$age, study$age > 40, study$site, as.character(study$site), study$weight,
    as.Date("2020-01-01") + study$age, as.POSIXct("2020-01-01", tz = "UTC") + study$age * 1e5
  )
  columns <- lapply(columns, function(column) replace(column, 1:3, NA))
  codes <- replace(study$age, 1:3, c(-9, 998, 999))
  spss <- haven::labelled_spss(codes, c(refused = -9), na_values = -9, na_range = c(990, 999))
  for (column in c(columns, list(spss))) {
    data <- study
    data$x <- column
    expect_refused(quick(data, outcome = "y", covariates = "x"), "'x' has 3")
    fit <- quick(data, outcome = "y", covariates = "x", family = binomial, missing = "drop")
    expect_equal(standardised(fit), by_glm(y ~ a + x, data[-(1:3), ]), tolerance = 1e-6)
  }
})

test_that("a factor's first level is the reference, and its second the event", {
  data <- data.frame(
    a = factor(c("aspirin", "drug")[small$a + 1], c("unused", "drug", "aspirin")),
    y = factor(c("alive", "dead")[small$y + 1])
  )
  table <- tidy(quick(data, outcome = "y"))
  expect_equal(table$estimate[table$term == "ratio"], 1 / 3)
  expect_identical(unique(table$reference), "drug")
  expect_equal(standardised(quick(data, outcome = "y", event = "alive")), c(0.25, 0.75))
  data$b <- factor(rep(c("pill", "patch"), c(16, 24)), c("pill", "patch"))
  joint <- tidy(quick(data, treatment = c("a", "b"), outcome = "y"))
  expect_identical(unique(joint$reference), "a=drug, b=pill")
})

test_that("labelled columns show their labels and answer to their codes", {
  skip_if_not_installed("haven")
  data <- data.frame(
    a = haven::labelled(small$a + 1, c(usual = 1, new = 2)),
    y = haven::labelled(small$y, c(dead = 1, alive = 0))
  )
  fit <- quick(data, outcome = "y")
  expect_equal(standardised(fit), c(0.25, 0.75))
  expect_match(format(fit)[1], "a (new vs usual) on the risk of y = dead", fixed = TRUE)
  expect_identical(tidy(quick(data, outcome = "y", reference = 2))$reference[1], "new")
  expect_equal(standardised(quick(data, outcome = "y", event = 0)), c(0.75, 0.25))
})

test_that("logicals are spelled as in R, and a user's own words are not respelled", {
  fit <- quick(transform(small, a = a == 1, y = y == 1), outcome = "y")
  expect_equal(standardised(fit), c(0.25, 0.75))
  expect_match(format(fit)[1], "TRUE vs FALSE", fixed = TRUE)
  expect_type(tidy(fit)$level, "logical")
  words <- quick(transform(small, a = c("False", "True")[a + 1]), outcome = "y")
  expect_match(format(words)[1], "True vs False", fixed = TRUE)
})

test_that("named and long vectors, and imputed frames, are taken as R users write them", {
  doses <- quantile(study$weight, c(0.25, 0.75))
  fit <- quick(treatment = "weight", outcome = "y", levels = doses, bounds = c(low = 1, high = 2))
  expect_identical(unique(tidy(fit)$level), unname(doses))
  by_name <- quick(outcome = "y", weights = "years")
  expect_identical(tidy(quick(outcome = "y", weights = study$years)), tidy(by_name))
  twice <- quick(list(first = study, second = study), formula = y ~ a + site)
  expect_equal(standardised(twice), by_glm(y ~ a + site))
})

test_that("a network may be ties, or a dense or sparse matrix in any named order", {
  skip_if_not_installed("Matrix")
  n <- nrow(study)
  ties <- data.frame(from = c(1:(n - 1), 1:200), to = c(2:n, 301:500))
  sparse <- Matrix::sparseMatrix(ties$from, ties$to, x = 1, dims = c(n, n), symmetric = TRUE)
  named <- as.matrix(sparse)[n:1, n:1]
  dimnames(named) <- list(n:1, n:1)
  fitted <- function(network) {
    coef(interference_effects(
      study,
      treatment = "a", outcome = "y", network = network, n_chains = 2, n_boot = 0, seed = 1
    ))
  }
  expected <- fitted(ties)
  expect_equal(fitted(sparse), expected)
  expect_equal(fitted(named), expected)
})
