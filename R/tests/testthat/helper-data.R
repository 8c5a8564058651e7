study <- local({
  set.seed(20)
  n <- 600
  sites <- c("south", "west", "north", "east")
  people <- data.frame(
    age = sample(25:70, n, replace = TRUE),
    site = factor(sample(c("north", "east", "south"), n, TRUE), sites),
    weight = rnorm(n, 75, 12),
    years = runif(n, 1, 5)
  )
  people$a <- rbinom(n, 1, plogis((people$age - 45) / 20))
  people$y <- rbinom(n, 1, plogis(-1 + 0.6 * people$a + (people$age - 45) / 25))
  people$visits <- rpois(n, people$years * exp(0.3 * people$a))
  people
})

quick <- function(data = study, ..., treatment = "a") {
  confounding_bounds(data, treatment = treatment, ..., n_boot = 0)
}

standardised <- function(fit) {
  table <- tidy(fit)
  table$estimate[table$method == "unconfounded" & table$term == "mean"]
}

by_glm <- function(formula, data = study, family = binomial(), levels = 0:1, over = data) {
  model <- glm(formula, family, data, control = list(epsilon = 1e-12, maxit = 100))
  vapply(levels, function(level) {
    over$a <- level
    mean(predict(model, over, type = "response"))
  }, 0)
}

expect_refused <- function(code, pattern, class = "boundfit_input_error") {
  testthat::expect_error(code, pattern, class = class, fixed = TRUE)
}

expect_as_glm <- function(formula, data = study, family = binomial()) {
  fit <- quick(data, formula = formula, family = family)
  testthat::expect_equal(standardised(fit), by_glm(formula, data, family), tolerance = 1e-7)
}
