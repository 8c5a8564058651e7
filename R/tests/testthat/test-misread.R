# tests/rbridge/test_hosts.py runs this file with Python as the host too.

test_that("a comparison in brackets is one term", {
  data <- transform(study, sex = seq_along(a) %% 2, smoker = weight > 80)
  expect_as_glm(y ~ a + (age > 50), data)
  expect_as_glm(y ~ a + age + (sex == 1), data)
  expect_as_glm(y ~ a * (age > 50), data)
  expect_as_glm(y ~ a + (!smoker) + age, data)
  expect_as_glm(y ~ a + (smoker | age > 50), data)
  expect_as_glm(y ~ . * (age > 50) - sex, data[c("y", "a", "sex", "age")])
})

test_that("random formulas have glm's coefficients and means", {
  set.seed(5)
  parts <- expression(
    age, site, (age > 50), (weight <= 70), (site == "east"), (!years > 2), log(years),
    (age > 40 & weight < 80), I(weight^2 / 1000), poly(years, 2), (age %% 2 == 0),
    cut(weight, c(0, 75, 200)), I(a * years), splines::ns(weight, 2), offset(years / 10)
  )
  grow <- function(leaves) {
    if (length(leaves) == 1) {
      return(leaves[[1]])
    }
    left <- seq_len(sample(length(leaves) - 1, 1))
    sign <- sample(c("+", "*", ":", "/", "%in%", "-"), 1, prob = c(6, 2, 1, 1, 1, 1))
    joined <- call("(", call(sign, grow(leaves[left]), grow(leaves[-left])))
    if (runif(1) < 0.1) call("^", joined, 2) else joined
  }
  data <- transform(study, y = visits + 1)
  compared <- 0
  for (turn in seq_len(as.integer(Sys.getenv("BOUNDFIT_FORMULAS", 40)))) {
    right <- call(sample(c("+", "*"), 1), quote(a), grow(sample(parts, sample(3, 1))))
    if (runif(1) < 0.2) right <- call("-", right, 1)
    formula <- eval(call("~", quote(y), right))
    model <- glm(formula, poisson, data, control = list(epsilon = 1e-10))
    if (anyNA(coef(model))) next
    fit <- quick(data, formula = formula, family = poisson)
    label <- deparse1(formula)
    expect_equal(coef(fit), coef(model), tolerance = 1e-6, label = label)
    expected <- by_glm(formula, data, poisson)
    expect_equal(standardised(fit), expected, tolerance = 1e-6, label = label)
    compared <- compared + 1
  }
  expect_gt(compared, 25)
})

test_that("terms that describe the design are refused, with advice that works", {
  cluster <- strata <- identity
  data <- transform(study[c("y", "a", "age", "years")], id = rep(1:60, 10), s = age %% 3)
  expect_refused(quick(data, formula = y ~ a + cluster(id)), "name the column in cluster=")
  expect_refused(quick(data, formula = y ~ a * survival::cluster(id)), "cluster=")
  expect_refused(quick(data, formula = y ~ a + (age | id)), "cluster=")
  expect_refused(quick(data, formula = y ~ a + strata(s)), "write factor() in its place")
  expect_refused(quick(data, formula = y ~ a + stats::offset(years)), "plain offset()")
  fit <- quick(data, formula = y ~ . - id - s + factor(s), cluster = "id")
  expect_equal(standardised(fit), by_glm(y ~ a + age + years + factor(s), data))
  expect_as_glm(y ~ a + strata, transform(data, strata = s))
})

test_that("a table's counts are not among the dot's columns", {
  counts <- as.data.frame(table(droplevels(study[c("y", "a", "site")])))
  expect_refused(quick(counts, formula = cbind(y, Freq) ~ a), "a row each")
  fit <- quick(counts, formula = y ~ ., frequency = "Freq")
  expect_equal(standardised(fit), by_glm(y ~ a + site))
})

test_that("a formula sees the values that its author sees", {
  data <- transform(
    study,
    code = c("10", "20.0", "30", "4e1")[site], town = c("x\u00a0y", "w", "\uff21", " b")[site],
    grade = ordered(c("z", "x", "y")[age %% 3 + 1], c("z", "y", "x")),
    stay = as.difftime(round(years, 1), units = "weeks")
  )
  expect_as_glm(y ~ a + I(code == "4e1") + I(grade >= "y") + I(stay >= 2.3), data)
  expect_as_glm(y ~ a + I(code %in% c("10", "20.0")) + grade + stay, data)
  expect_as_glm(y ~ a + I(town == "x\u00a0y") + I(town == "\uff21"), data)
  expect_refused(quick(data, formula = y ~ a + code), "as.numeric()")
  expect_as_glm(y ~ a + as.numeric(code), data)
  data$smoker <- ifelse(data$weight > 75, c("Yes", "yes"), "no")
  for (formula in c(y ~ a + I(smoker == "yes"), y ~ a + I(smoker == "Yes"))) {
    expect_equal(standardised(quick(data, formula = formula)), by_glm(y ~ a + I(weight > 75)))
  }
})

test_that("a difftime that is not follow-up time keeps its own units", {
  data <- transform(study, stay = as.difftime(years, units = "weeks"))
  expected <- as.vector(tapply(study$years > 2, study$a, mean))
  for (threshold in list(2, as.difftime(14, units = "days"))) {
    expect_equal(standardised(quick(data, outcome = "stay", threshold = threshold)), expected)
  }
  in_days <- data["stay"]
  units(in_days$stay) <- "days"
  fit <- quick(data, formula = y ~ a + stay, target = in_days)
  expect_equal(standardised(fit), by_glm(y ~ a + years))
})

test_that("a labelled outcome's codes are never averaged", {
  skip_if_not_installed("haven")
  codes <- replace(2 - study$y, 1:30, 9)
  answered <- as.vector(tapply(study$y[-(1:30)], study$a[-(1:30)], mean))
  data <- study
  for (labels in list(c(Yes = 1, No = 2, Refused = 9), c(Yes = 1, No = 2))) {
    data$y <- haven::labelled(codes, labels)
    expect_error(quick(data, outcome = "y"), "'y'", class = "boundfit_input_error")
    expect_refused(quick(data, outcome = "y", threshold = 1), "zap_labels")
    data$y[codes == 9] <- NA
    expect_equal(standardised(quick(data, outcome = "y", missing = "drop")), answered)
    data$y <- haven::zap_labels(data$y)
    fit <- quick(data, outcome = "y", threshold = 1, missing = "drop")
    expect_equal(standardised(fit), 1 - answered)
  }
})

test_that("a labelled covariate is labels, unless it is plainly a measurement", {
  skip_if_not_installed("haven")
  data <- study
  data$region <- haven::labelled(c(1, 2, 3, 7)[study$site], c(south = 1, north = 3))
  by_site <- by_glm(y ~ a + site)
  named <- quick(data, outcome = "y", covariates = "region", family = binomial)
  expect_equal(standardised(named), by_site)
  expect_equal(standardised(quick(data, formula = y ~ a + region)), by_site)
  expect_as_glm(y ~ a + as.numeric(region), data)
  expect_as_glm(y ~ a + I(region == 7), data)
  data$age <- haven::labelled(study$age, c(refused = 999))
  expect_as_glm(y ~ a + age, data)
  data$age[1:9] <- 999
  expect_refused(quick(data, formula = y ~ a + age), "999 is 'refused'")
  data$age[1:9] <- NA
  fit <- quick(data, formula = y ~ a + age, missing = "drop")
  expect_equal(standardised(fit), by_glm(y ~ a + age, study[-(1:9), ]))
})

test_that("integer64 is read without bit64", {
  from_halves <- function(low, high = -(low < 0)) {
    bytes <- writeBin(as.integer(rbind(low, high)), raw(), endian = "little")
    structure(readBin(bytes, "double", length(low), endian = "little"), class = "integer64")
  }
  data <- unclass(study)
  data[c("visits", "a", "age")] <- lapply(list(study$visits, study$a, study$age - 50), from_halves)
  # These are above 2^60, where doubles cannot tell neighbours apart.
  data$id <- from_halves(rep(1:60, 10), 2^29)
  fit <- quick(list2DF(data), formula = visits ~ a + I(age > -5) + age, cluster = "id")
  expect_equal(standardised(fit), by_glm(visits ~ a + I(age > 45) + age, family = poisson))
  expect_identical(glance(fit)$clusters, 60L)
  # R's missing integer has the bits of the high half of bit64's.
  data$age <- from_halves(c(0, study$age[-1]), c(NA, numeric(599)))
  expect_refused(quick(list2DF(data), formula = y ~ a + age), "'age' has 1")
})

test_that("a factor's order does not make the absence the treatment, or the event", {
  data <- data.frame(lapply(study[c("a", "y")], factor, 1:0, c("Yes", "No")), age = study$age)
  fit <- quick(data, formula = y ~ a + age, target = "treated")
  expect_identical(unique(tidy(fit)$reference), "No")
  expect_equal(standardised(fit), by_glm(y ~ a + age, over = study[study$a == 1, ]))
})

test_that("missing= takes glm's na.action", {
  data <- transform(study, age = replace(age, 1:20, NA))
  for (rule in list(na.omit, na.exclude, "na.omit")) {
    fit <- quick(data, formula = y ~ a + age, missing = rule)
    expect_equal(standardised(fit), by_glm(y ~ a + age, data[-(1:20), ]))
  }
  expect_refused(quick(data, formula = y ~ a + age, missing = na.fail), "'age' has 20")
  expect_refused(quick(data, formula = y ~ a + age, missing = na.pass), "\"drop\"")
  expect_refused(quick(outcome = "y", family = mean), "binomial()")
  expect_refused(quick(outcome = "y", weights = weights), "in quotes")
})

test_that("a factor's second level is not the event if it says that nothing happened", {
  for (labels in list(c("Case", "Control"), c("Relapse", "No relapse"), c("Dead", "Alive"))) {
    data <- transform(study, y = factor(y, 1:0, labels))
    expect_refused(quick(data, outcome = "y"), "event=")
    data$y <- relevel(data$y, labels[2])
    expect_equal(standardised(quick(data, outcome = "y")), by_glm(y ~ a))
  }
  data <- transform(study, a = factor(a, 1:0, c("Exposed", "Not exposed")))
  expect_identical(unique(tidy(quick(data, outcome = "y"))$reference), "Not exposed")
})

test_that("with follow-up, the second of two causes is not taken for the event", {
  status <- ifelse(study$y == 1, 1, 2 * (study$weight > 80))
  risks <- function(status, ...) {
    data <- data.frame(study[c("a", "years")], status)
    standardised(quick(data, outcome = "status", time = "years", horizon = 4, ...))
  }
  cause <- factor(status, 1:2, c("cancer", "other"))
  expect_refused(risks(cause), "event=")
  expect_equal(risks(cause, event = "cancer"), risks(status, event = 1))
  expect_equal(risks(factor(study$y, 0:1, c("alive", "dead"))), risks(study$y))
})

test_that("a comparison with text that matches nothing is refused", {
  expect_refused(quick(formula = y ~ a + I(site == "Nrth")), "Check the spelling")
})

test_that("what read.csv leaves is read, or refused with advice that works", {
  lines <- utils::capture.output(write.csv(study[c("site", "a", "y", "age")], row.names = FALSE))
  padded <- read.csv(text = c(lines, ",,,", " ,,,"))
  names(padded)[4] <- "Age\u00a0 now"
  fit <- quick(padded, outcome = "Y", covariates = "age now", family = binomial)
  expect_equal(standardised(fit), by_glm(y ~ a + age))
  expect_refused(quick(read.csv(text = gsub(",", ";", lines)), outcome = "y"), "sep=")
  titled <- read.csv(text = c("Cohort,,,", lines))
  expect_refused(quick(titled, outcome = "y"), "skip=")
  expect_refused(quick(titled, formula = y ~ a), "skip=")
  for (name in c(".imp", "_Imputation_", "X_Imputation_")) {
    df <- study[rep(1:600, 3), ]
    df[[name]] <- rep(0:2, each = 600)
    error <- expect_refused(quick(df, outcome = "y"), "stacks several")
    parts <- eval(str2lang(sub(".*: (Filter.*\\))\\. .*", "\\1", conditionMessage(error))))
    expect_identical(glance(quick(parts, outcome = "y"))$imputations, 2L)
  }
})
