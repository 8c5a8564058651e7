# The examples of the help pages. Each block serves the functions in its heading.

# confounding_bounds ----
children <- simulate_antihistamine()
fit <- confounding_bounds(
  children,
  treatment = "antihistamine", formula = asthma ~ antihistamine * sex, bounds = c(1, 2), seed = 1
)
fit
tidy(fit)
plot(fit)

# simulate_antihistamine ----
head(simulate_antihistamine(100, hidden = TRUE))

# sensitivity, tipping_point, benchmark ----
fit <- confounding_bounds(
  simulate_antihistamine(),
  treatment = "antihistamine", formula = asthma ~ antihistamine + sex, n_boot = 200
)
sensitivity(fit, c(1.5, 2))
tipping_point(fit, term = "ratio")
benchmark(fit, "sex", times = 1:2)

# negative_control ----
children <- simulate_antihistamine()
children$injury <- as.integer(seq_len(nrow(children)) %% 10 == 0)
fit <- confounding_bounds(
  children,
  treatment = "antihistamine", formula = asthma ~ antihistamine + sex, n_boot = 200
)
negative_control(fit, "injury", data = children)

# counts, balance ----
fit <- confounding_bounds(simulate_antihistamine(), "antihistamine", "asthma", "sex", n_boot = 0)
counts(fit)
balance(fit)

# survey, case_control, matched ----
children <- simulate_antihistamine()
children$school <- seq_len(nrow(children)) %% 40
for (design in list(survey(cluster = "school"), case_control(c(0.1, 0.2)), matched("school"))) {
  print(confounding_bounds(children, "antihistamine", "asthma", design = design, n_boot = 200))
}

# time_lost, confidence_band, number_needed ----
set.seed(1)
cohort <- data.frame(drug = rep(0:1, 200), years = rexp(400, 0.2), cause = sample(0:2, 400, TRUE))
fit <- confounding_bounds(
  cohort, "drug", "cause",
  event = 1, time = "years", horizon = c(2, 5), bounds = 1.2, n_boot = 200
)
time_lost(fit, 5)
confidence_band(fit)
number_needed(fit)

# report, to_json, from_json ----
fit <- confounding_bounds(
  simulate_antihistamine(),
  treatment = "antihistamine", outcome = "asthma", bounds = 2, n_boot = 200
)
file <- tempfile(fileext = ".json")
to_json(fit, file)
tidy(from_json(file))
report(fit, tempfile(fileext = ".md"))

# bounds_from_means ----
bounds_from_means(treated = 0.06, control = 0.25, bounds = c(1, 2))

# e_value ----
e_value(1.8, conf_low = 1.3, conf_high = 2.5)

# elicit ----
smoking <- elicit(risk_ratio = 1.8, conf_low = 1.3, conf_high = 2.5, name = "smoking")
both <- elicit(confounders = list(smoking, elicit(risks = c(0.10, 0.12), name = "poverty")))
both$gamma

# estimate_edge_bounds, on_edge ----
children <- simulate_antihistamine(hidden = TRUE)
children$reactivity[-(1:2000)] <- NA
strength <- estimate_edge_bounds(
  children,
  confounder = "reactivity", treatment = "antihistamine", outcome = "asthma", covariates = "sex",
  n_boot = 200
)
strength
on_edge(strength, "{reactivity antihistamine sex} -> asthma; reactivity -> antihistamine")

# check_edge_bounds ----
counts <- data.frame(A = c(0, 0, 1, 1), Y = c(0, 1, 0, 1), n = c(900, 100, 600, 400))
check_edge_bounds(counts, "A -> Y [lower=1, upper=2]", frequency = "n")

# estimate_effect ----
set.seed(1)
u <- rbinom(2000, 1, 0.5)
people <- data.frame(A = rbinom(2000, 1, 0.3 + 0.4 * u))
people$M <- rbinom(2000, 1, 0.2 + 0.6 * people$A)
people$Y <- rbinom(2000, 1, 0.1 + 0.3 * people$M + 0.3 * u)
estimate_effect(
  people, "A -> M -> Y; A <-> Y",
  treatment = c(A = 1), reference = c(A = 0), outcome = "Y"
)

# interference_effects, at, means ----
set.seed(1)
people <- data.frame(house = rep(1:300, each = 3), vaccine = rbinom(900, 1, 0.5))
people$flu <- rbinom(900, 1, 0.5 - 0.1 * people$vaccine - 0.2 * ave(people$vaccine, people$house))
fit <- interference_effects(
  people,
  treatment = "vaccine", outcome = "flu", group = "house", bounds = 1.2, n_boot = 200
)
fit
means(at(fit, c(0.25, 0.75)))

# parse_graph, as_graph, to_dagitty ----
graph <- parse_graph("U [latent]; U -> A -> Y; U -> Y [lower=1, upper=2]")
graph$edges
cat(to_dagitty(as_graph("A -> Y")))

# Graph ----
Graph(
  data.frame(from = c("U", "U", "A"), to = c("A", "Y", "Y")),
  latent = "U", bounds = data.frame(from = "U", to = "Y", lower = 1, upper = 2)
)

# EdgeBounds, stated, edge_bounds, with_bounds ----
stated(EdgeBounds(lower = 1, upper = 2))
graph <- with_bounds("U -> A -> Y; U -> Y", "U", "Y", lower = 1, upper = 2)
edge_bounds(graph, "U", "Y")$sign

# with_edges, without_edges, with_nodes, without_nodes, subgraph ----
graph <- parse_graph("C -> A -> Y")
with_edges(graph, directed = c("C", "Y"), bidirected = c("A", "Y"))
without_edges(graph, directed = c("C", "A"))
without_nodes(with_nodes(graph, "Z"), "C")
subgraph(graph, c("A", "Y"))

# with_roles, with_positions ----
graph <- with_roles("A <- U -> Y; A -> Y", exposure = "A", outcome = "Y", latent = "U")
plot(with_positions(graph, list(A = c(0, 1), U = c(1, 0), Y = c(2, 1))))

# parents_of, children_of, ancestors_of, descendants_of ----
graph <- parse_graph("C -> A -> M -> Y")
parents_of(graph, "M")
children_of(graph, "A")
ancestors_of(graph, "M")
descendants_of(graph, "A")

# siblings, neighbours_of, anterior, districts, blocks, cliques, augmented_graph ----
graph <- parse_graph("A <-> B; A -> Y1; B -> Y2; Y1 -- Y2")
siblings(graph, "A")
neighbours_of(graph, "Y1")
anterior(graph, "Y1")
districts(graph)
blocks(graph)
cliques("A -- B -- C")
augmented_graph("A -> Y1; B -> Y2; Y1 -- Y2")

# ordered_nodes, resolve, topological_order, partially_directed_cycle ----
graph <- parse_graph("Y <- A <- C")
ordered_nodes(graph, c("C", "Y"))
resolve(graph, "A")
topological_order(graph)
partially_directed_cycle("A -> B -- C -> A")

# is_separated, open_path ----
is_separated("A -> M -> Y", "A", "Y", given = "M")
open_path("A -> M <- Y", "A", "Y", given = "M")

# adjustment_sets, iter_adjustment_sets, check_back_door ----
graph <- parse_graph("A <- B <- C -> Y; A -> Y")
adjustment_sets(graph, "A", "Y")
iter_adjustment_sets(graph, "A", "Y")
check_back_door(graph, "A", "Y", covariates = "B")

# propagate, path_sign ----
graph <- parse_graph("U -> M [lower=1, upper=2]; M -> Y [lower=1, upper=3]")
propagate(graph, "U", "Y")
path_sign(graph, c("U", "M", "Y"))

# confounding_strength ----
confounding_strength("U [latent]; U -> A -> Y; U -> Y [lower=1, upper=2]", "A", "Y")

# cross_check ----
if (requireNamespace("dagitty", quietly = TRUE)) {
  cross_check("A <- C -> Y; A -> Y", treatment = "A", outcome = "Y", covariates = "C")
}

# identify ----
front_door <- identify("A -> M -> Y; A <-> Y", "A", "Y")
front_door
front_door$formula$latex

# project, is_block_safe ----
project("U [latent]; A <- U -> Y; A -> Y")
is_block_safe("U [latent]; U -> Y1 -- Y2")

# unroll ----
unroll("A -> Y", 2, between = "A -> Y; Y -- Y")

# is_dag, is_admg, is_chain_graph, is_segregated, is_undirected ----
graph <- parse_graph("A -> B; A <-> B")
is_dag(graph)$reason
c(is_admg(graph), is_chain_graph(graph), is_segregated(graph), is_undirected(graph))

# factorise, induced_cadmg, induced_ccg ----
graph <- parse_graph("A <-> B; A -> Y1; B -> Y2; Y1 -- Y2")
factorise(graph)
induced_cadmg(graph)
induced_ccg(graph)

# fix_nodes, fixable_nodes, fixing_order, kernel_of ----
graph <- parse_graph("A -> M -> Y; A <-> Y")
fixable_nodes(graph)
fixable_nodes(fix_nodes(graph, "M"))
fixing_order(graph, c("A", "M"))
kernel_of(graph, "Y")

# is_reachable, is_intrinsic, reachable_sets, intrinsic_sets ----
graph <- parse_graph("A -> M -> Y; A <-> Y")
is_reachable(graph, "Y")
is_intrinsic(graph, c("A", "Y"))
reachable_sets(graph)
intrinsic_sets(graph)
