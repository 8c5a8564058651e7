# Written by tools/generate.py from the Python package. Do not edit.

EdgeBounds <- function(lower = 0, upper = Inf, lower_neg = 0, upper_neg = Inf) {
  call_python("EdgeBounds", environment())
}

Graph <- function(
  directed = NULL,
  bidirected = NULL,
  undirected = NULL,
  nodes = NULL,
  exposure = NULL,
  outcome = NULL,
  latent = NULL,
  adjusted = NULL,
  selected = NULL,
  bounds = NULL,
  layout = NULL
) {
  call_python("Graph", environment())
}

adjustment_sets <- function(graph, treatment = NULL, outcome = NULL, limit = 1000) {
  call_python("adjustment_sets", environment())
}

as_graph <- function(graph) {
  call_python("as_graph", environment())
}

augmented_graph <- function(graph) {
  call_python("augmented_graph", environment())
}

bounds_from_means <- function(
  treated,
  control = NULL,
  bounds = NULL,
  share_treated = NULL,
  outcome_range = NULL,
  exposure_limit = NULL,
  standard_errors = NULL,
  conf_level = 0.95
) {
  call_python("bounds_from_means", environment())
}

case_control <- function(risk, matched_on = NULL, sets = NULL) {
  call_python("case_control", environment())
}

check_back_door <- function(graph, treatment = NULL, outcome = NULL, covariates = NULL) {
  call_python("check_back_door", environment())
}

check_edge_bounds <- function(
  data,
  graph,
  weights = NULL,
  frequency = NULL,
  cluster = NULL,
  missing = "raise",
  conf_level = 0.95
) {
  call_python("check_edge_bounds", environment())
}

cliques <- function(graph) {
  call_python("cliques", environment())
}

confounding_bounds <- function(
  data,
  treatment = NULL,
  outcome = NULL,
  covariates = NULL,
  formula = NULL,
  levels = NULL,
  reference = NULL,
  event = NULL,
  threshold = NULL,
  outcome_range = NULL,
  time = NULL,
  horizon = NULL,
  censored = NULL,
  entry = NULL,
  bounds = NULL,
  graph = NULL,
  confounder = NULL,
  sampling_probability = NULL,
  confounder_range = NULL,
  exposure_limit = NULL,
  cross_check = FALSE,
  family = NULL,
  offset = NULL,
  learner = NULL,
  propensity_learner = NULL,
  propensity = NULL,
  folds = NULL,
  repeats = NULL,
  weights = NULL,
  frequency = NULL,
  cluster = NULL,
  strata = NULL,
  design = NULL,
  subset = NULL,
  target = "all",
  by = NULL,
  missing = "raise",
  labels = NULL,
  n_boot = 2000,
  conf_level = 0.95,
  seed = NULL,
  n_jobs = NULL,
  progress = NULL
) {
  call_python("confounding_bounds", environment())
}

confounding_strength <- function(
  graph,
  treatment = NULL,
  outcome = NULL,
  covariates = NULL,
  available = NULL,
  lower_event = FALSE
) {
  call_python("confounding_strength", environment())
}

cross_check <- function(graph, treatment = NULL, outcome = NULL, covariates = NULL) {
  call_python("cross_check", environment())
}

e_value <- function(
  estimate,
  conf_low = NULL,
  conf_high = NULL,
  scale = "rr",
  rare = NULL,
  baseline_risk = NULL,
  null = 1
) {
  call_python("e_value", environment())
}

elicit <- function(
  risk_ratio = NULL,
  odds_ratio = NULL,
  hazard_ratio = NULL,
  mean_ratio = NULL,
  mean_difference = NULL,
  non_event_ratio = NULL,
  treatment_odds = NULL,
  prevalence = NULL,
  conf_low = NULL,
  conf_high = NULL,
  baseline_risk = NULL,
  per = NULL,
  confounder_range = NULL,
  risks = NULL,
  means = NULL,
  bounds = NULL,
  confounders = NULL,
  experts = NULL,
  name = NULL,
  source = NULL,
  outcome = NULL,
  event = NULL,
  threshold = NULL,
  horizon = NULL
) {
  call_python("elicit", environment())
}

estimate_edge_bounds <- function(
  data,
  confounder,
  treatment = NULL,
  outcome = NULL,
  covariates = NULL,
  formula = NULL,
  levels = NULL,
  event = NULL,
  threshold = NULL,
  time = NULL,
  horizon = NULL,
  censored = NULL,
  offset = NULL,
  confounder_range = NULL,
  sampling_probability = NULL,
  weights = NULL,
  frequency = NULL,
  cluster = NULL,
  strata = NULL,
  missing = "raise",
  n_boot = 2000,
  conf_level = 0.95,
  seed = NULL,
  n_jobs = NULL,
  progress = NULL
) {
  call_python("estimate_edge_bounds", environment())
}

estimate_effect <- function(
  data,
  graph,
  treatment,
  outcome = NULL,
  reference = NULL,
  event = NULL,
  threshold = NULL,
  method = "auto",
  formulas = NULL,
  family = NULL,
  weights = NULL,
  frequency = NULL,
  cluster = NULL,
  strata = NULL,
  missing = "raise",
  n_boot = 2000,
  conf_level = 0.95,
  seed = NULL,
  n_jobs = NULL,
  progress = NULL
) {
  call_python("estimate_effect", environment())
}

factorise <- function(graph, kind = NULL) {
  call_python("factorise", environment())
}

fix_nodes <- function(graph, nodes) {
  call_python("fix", environment())
}

fixable_nodes <- function(graph) {
  call_python("fixable_nodes", environment())
}

fixing_order <- function(graph, nodes) {
  call_python("fixing_order", environment())
}

from_json <- function(source) {
  call_python("from_json", environment())
}

identify <- function(graph, treatment = NULL, outcome = NULL) {
  call_python("identify", environment())
}

induced_cadmg <- function(graph) {
  call_python("induced_cadmg", environment())
}

induced_ccg <- function(graph) {
  call_python("induced_ccg", environment())
}

interference_effects <- function(
  data,
  treatment,
  outcome,
  covariates = NULL,
  group = NULL,
  network = NULL,
  id = NULL,
  mediator = NULL,
  share = 0.5,
  reference_share = 0,
  bounds = NULL,
  reference = NULL,
  event = NULL,
  threshold = NULL,
  outcome_range = NULL,
  family = NULL,
  exposure = NULL,
  interaction = NULL,
  peer_covariates = NULL,
  method = NULL,
  n_chains = NULL,
  weights = NULL,
  missing = "raise",
  n_boot = NULL,
  conf_level = 0.95,
  seed = NULL,
  n_jobs = NULL,
  progress = NULL
) {
  call_python("interference_effects", environment())
}

intrinsic_sets <- function(graph) {
  call_python("intrinsic_sets", environment())
}

is_admg <- function(graph) {
  call_python("is_admg", environment())
}

is_block_safe <- function(graph, hidden = NULL) {
  call_python("is_block_safe", environment())
}

is_chain_graph <- function(graph) {
  call_python("is_chain_graph", environment())
}

is_dag <- function(graph) {
  call_python("is_dag", environment())
}

is_intrinsic <- function(graph, nodes) {
  call_python("is_intrinsic", environment())
}

is_reachable <- function(graph, nodes) {
  call_python("is_reachable", environment())
}

is_segregated <- function(graph) {
  call_python("is_segregated", environment())
}

is_separated <- function(graph, x, y, given = NULL) {
  call_python("is_separated", environment())
}

is_undirected <- function(graph) {
  call_python("is_undirected", environment())
}

iter_adjustment_sets <- function(graph, treatment = NULL, outcome = NULL) {
  call_python("iter_adjustment_sets", environment())
}

kernel_of <- function(graph, nodes) {
  call_python("kernel", environment())
}

matched <- function(sets = NULL, weights = NULL, person = NULL) {
  call_python("matched", environment())
}

open_path <- function(graph, x, y, given = NULL) {
  call_python("open_path", environment())
}

parse_graph <- function(text) {
  call_python("parse_graph", environment())
}

path_sign <- function(graph, path) {
  call_python("path_sign", environment())
}

project <- function(graph, hidden = NULL) {
  call_python("project", environment())
}

propagate <- function(graph, source = NULL, target = NULL, given = NULL) {
  call_python("propagate", environment())
}

reachable_sets <- function(graph) {
  call_python("reachable_sets", environment())
}

simulate_antihistamine <- function(n = 5000, seed = 0, hidden = FALSE) {
  call_python("simulate_antihistamine", environment())
}

survey <- function(
  weights = NULL,
  cluster = NULL,
  strata = NULL,
  population = NULL,
  lonely = "refuse",
  replicates = NULL,
  method = NULL,
  scale = NULL
) {
  call_python("survey", environment())
}

unroll <- function(graph, units = 2, between = NULL, shared = NULL) {
  call_python("unroll", environment())
}

ancestors_of <- function(graph, nodes) {
  call_python("ancestors", environment(), method = TRUE)
}

anterior <- function(graph, nodes) {
  call_python("anterior", environment(), method = TRUE)
}

at <- function(x, share, reference_share = NULL) {
  call_python("at", environment(), method = TRUE)
}

balance <- function(x, covariates = NULL, data = NULL) {
  call_python("balance", environment(), method = TRUE)
}

benchmark <- function(x, covariates = NULL, times = 1, term = NULL) {
  call_python("benchmark", environment(), method = TRUE)
}

blocks <- function(graph) {
  call_python("blocks", environment(), method = TRUE)
}

children_of <- function(graph, nodes) {
  call_python("children", environment(), method = TRUE)
}

confidence_band <- function(x) {
  call_python("confidence_band", environment(), method = TRUE)
}

counts <- function(x) {
  call_python("counts", environment(), method = TRUE)
}

descendants_of <- function(graph, nodes) {
  call_python("descendants", environment(), method = TRUE)
}

districts <- function(graph) {
  call_python("districts", environment(), method = TRUE)
}

edge_bounds <- function(graph, tail, head) {
  call_python("edge_bounds", environment(), method = TRUE)
}

means <- function(x) {
  call_python("means", environment(), method = TRUE)
}

negative_control <- function(
  x,
  outcome,
  data = NULL,
  event = NULL,
  threshold = NULL,
  time = NULL,
  horizon = NULL,
  censored = NULL,
  entry = NULL,
  missing = NULL
) {
  call_python("negative_control", environment(), method = TRUE)
}

neighbours_of <- function(graph, nodes) {
  call_python("neighbours", environment(), method = TRUE)
}

number_needed <- function(x) {
  call_python("number_needed", environment(), method = TRUE)
}

on_edge <- function(x, graph, use = "limits") {
  call_python("on_edge", environment(), method = TRUE)
}

ordered_nodes <- function(graph, nodes) {
  call_python("ordered", environment(), method = TRUE)
}

parents_of <- function(graph, nodes) {
  call_python("parents", environment(), method = TRUE)
}

partially_directed_cycle <- function(graph) {
  call_python("partially_directed_cycle", environment(), method = TRUE)
}

report <- function(x, path = NULL, format = NULL) {
  text <- call_python("report", environment(), method = TRUE)
  if (is.null(path)) text else invisible(text)
}

resolve <- function(graph, nodes, what = "node") {
  call_python("resolve", environment(), method = TRUE)
}

sensitivity <- function(x, gammas = NULL, treatment_odds = NULL, exposure_limit = NULL) {
  call_python("sensitivity", environment(), method = TRUE)
}

siblings <- function(graph, nodes) {
  call_python("siblings", environment(), method = TRUE)
}

stated <- function(x) {
  call_python("stated", environment(), method = TRUE)
}

subgraph <- function(graph, nodes) {
  call_python("subgraph", environment(), method = TRUE)
}

time_lost <- function(x, horizon = NULL, survival = FALSE) {
  call_python("time_lost", environment(), method = TRUE)
}

tipping_point <- function(x, null = NULL, term = NULL, edge = NULL) {
  call_python("tipping_point", environment(), method = TRUE)
}

to_dagitty <- function(graph) {
  call_python("to_dagitty", environment(), method = TRUE)
}

to_json <- function(x, path = NULL) {
  text <- call_python("to_json", environment(), method = TRUE)
  if (is.null(path)) text else invisible(text)
}

topological_order <- function(graph) {
  call_python("topological_order", environment(), method = TRUE)
}

with_bounds <- function(graph, tail, head, lower = 0, upper = Inf, lower_neg = 0, upper_neg = Inf) {
  call_python("with_bounds", environment(), method = TRUE)
}

with_edges <- function(graph, directed = NULL, bidirected = NULL, undirected = NULL) {
  call_python("with_edges", environment(), method = TRUE)
}

with_nodes <- function(graph, nodes) {
  call_python("with_nodes", environment(), method = TRUE)
}

with_positions <- function(graph, positions) {
  call_python("with_positions", environment(), method = TRUE)
}

with_roles <- function(
  graph,
  exposure = NULL,
  outcome = NULL,
  latent = NULL,
  adjusted = NULL,
  selected = NULL
) {
  call_python("with_roles", environment(), method = TRUE)
}

without_edges <- function(graph, directed = NULL, bidirected = NULL, undirected = NULL) {
  call_python("without_edges", environment(), method = TRUE)
}

without_nodes <- function(graph, nodes) {
  call_python("without_nodes", environment(), method = TRUE)
}
