test_that("graphs may be text, lines, dagitty objects or our own", {
  skip_if_not_installed("dagitty")
  theirs <- dagitty::dagitty('dag { "blood pressure" -> A -> Y; "blood pressure" -> Y }')
  ours <- parse_graph(theirs)
  lines <- strsplit(as.character(ours), "\n")[[1]]
  for (graph in list(theirs, ours, lines)) {
    expect_identical(adjustment_sets(graph, "A", "Y")[[1]], "blood pressure")
  }
  expect_setequal(names(dagitty::dagitty(to_dagitty(ours))), ours$nodes)
  expect_true(cross_check(theirs, "A", "Y")$agrees)
})

test_that("no set and the empty set are different answers", {
  expect_length(adjustment_sets("A <-> Y; A -> Y", "A", "Y"), 0)
  needless <- adjustment_sets("A -> Y", "A", "Y")
  expect_identical(lapply(needless, identity), list(character()))
  expect_true(needless$complete)
  expect_identical(districts("A -- B"), list())
})

test_that("a verdict is a logical with a reason", {
  verdict <- is_dag("A <-> B")
  expect_identical(if (verdict) "yes" else "no", "no")
  expect_identical(!verdict, TRUE)
  expect_match(verdict$reason, "A <-> B")
  expect_identical(check_back_door("A <- C -> Y", "A", "Y")$open_path$nodes, c("A", "C", "Y"))
  expect_true(is_separated("A -> C <- Y", "A", "Y", given = c()))
})

test_that("a graph is rebuilt from its own parts", {
  graph <- parse_graph("U [latent]; U -> A -> Y; U -> Y [lower=1, upper=2]; A <-> Y")
  rebuilt <- Graph(graph$directed, graph$bidirected, latent = graph$latent, bounds = graph$bounds)
  expect_identical(to_dagitty(rebuilt), to_dagitty(graph))
  ring <- unroll("Y", cbind(1:3, c(2, 3, 1)), between = "Y -- Y")
  expect_identical(nrow(ring$undirected), 3L)
})

test_that("identification keeps its formula and its obstacle", {
  front_door <- identify("A -> M -> Y; A <-> Y", "A", "Y")
  expect_true(front_door$identified)
  expect_match(front_door$formula$latex, "\\sum", fixed = TRUE)
  expect_setequal(identify("A -> Y; A <-> Y", "A", "Y")$hedge, c("A", "Y"))
})

test_that("dagitty checks the graph of an analysis when R is the host", {
  skip_if_not_installed("dagitty")
  graph <- "a [exposure]; y [outcome]; U [latent]
    {U age} -> a -> y; age -> y; U -> y [lower=1, upper=2]"
  fit <- confounding_bounds(study, graph = graph, cross_check = TRUE, family = binomial, n_boot = 0)
  expect_match(paste(format(fit), collapse = " "), "dagitty\\s+[0-9.]+\\s+agrees")
  expect_equal(standardised(fit), by_glm(y ~ a + age))
})
