# dagitty's answers for cross_check(). Graphs and names arrive as data, and are never parsed as R.

ask_dagitty <- function(questions) {
  if (!requireNamespace("dagitty", quietly = TRUE)) {
    stop("A cross-check needs the R package dagitty. In R, run install.packages(\"dagitty\").")
  }
  # Otherwise a failure of its JavaScript engine would be reported as a disagreement.
  tryCatch(dagitty::dagitty("dag { a -> b }"), error = function(error) {
    stop(
      "dagitty cannot run here (", conditionMessage(error), "). It needs a working V8 package, ",
      "and the thread that first loaded it."
    )
  })
  texts <- vapply(questions, `[[`, "", "graph")
  distinct <- unique(texts)
  graphs <- lapply(distinct, function(text) tryCatch(dagitty::dagitty(text), error = identity))
  answers <- Map(function(question, graph) {
    tryCatch(dagitty_answer(question, graph), error = function(error) {
      list(error = conditionMessage(error))
    })
  }, questions, graphs[match(texts, distinct)])
  list(answers = answers, version = as.character(utils::packageVersion("dagitty")))
}

dagitty_answer <- function(question, graph) {
  if (inherits(graph, "error")) stop(graph)
  nodes <- function(found) as.character(unlist(found, use.names = FALSE))
  switch(question$ask,
    nodes = nodes(names(graph)),
    edges = lapply(c("v", "e", "w"), function(part, edges) {
      nodes(edges[[part]])
    }, dagitty::edges(graph)),
    exposure = nodes(dagitty::exposures(graph)),
    outcome = nodes(dagitty::outcomes(graph)),
    latent = nodes(dagitty::latents(graph)),
    adjusted = nodes(dagitty::adjustedNodes(graph)),
    ancestors = nodes(dagitty::ancestors(graph, question$node)),
    separated = dagitty::dseparated(graph, question$node, question$other, question$given),
    sets = lapply(unname(dagitty::adjustmentSets(graph, max.results = question$most)), nodes),
    valid = dagitty::isAdjustmentSet(graph, question$given)
  )
}
