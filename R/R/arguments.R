# R's own kinds of argument, as things that can be packed.

outgoing_arguments <- function(arguments, held, caller) {
  if (inherits(arguments[["data"]], "mids")) {
    stop_boundfit("Pass the completed data sets as a list: mice::complete(imputations, \"all\").")
  }
  data <- arguments[["data"]]
  if ("data" %in% names(arguments)) {
    frames <- if (is.data.frame(data)) list(data) else data
    if (!is.list(frames) || !length(frames) || !all(vapply(frames, is.data.frame, NA))) {
      stop_boundfit(sprintf("data must be a data frame, not a %s.", class(data)[1]))
    }
    stubs <- lapply(unname(unclass(frames)), hold_frame, held)
    arguments$data <- if (is.data.frame(data)) stubs[[1]] else stubs
    data <- frames[[1]]
  }
  if (is.data.frame(arguments[["target"]])) {
    arguments$target <- hold_frame(arguments$target, held)
  }
  if (!is.null(arguments[["formula"]])) {
    # Follow-up time and a table's counts are part of the outcome, so `.` leaves them out.
    apart <- unlist(Filter(is.character, arguments[c("time", "frequency")]))
    formula <- read_formula(arguments[["formula"]], data, caller, arguments[["outcome"]], apart)
    arguments$formula <- hold_formula(formula, held)
  }
  if (!is.null(arguments[["formulas"]])) {
    arguments$formulas <- node_formulas(arguments$formulas, data, held, caller)
  }
  if (is.function(family <- arguments[["family"]])) {
    arguments$family <- tryCatch(family(), error = function(error) family)
  }
  if (!is.null(arguments[["missing"]])) arguments$missing <- missing_rule(arguments$missing)
  Map(outgoing, arguments, names(arguments), MoreArgs = list(held = held))
}

# glm's na.action, as the function or its name.
missing_rule <- function(given) {
  rules <- c(na.omit = "drop", na.exclude = "drop", na.fail = "raise")
  for (name in names(rules)) {
    if (identical(given, name) || identical(given, getExportedValue("stats", name))) {
      return(rules[[name]])
    }
  }
  given
}

hold_frame <- function(data, held) {
  key <- length(held$frames) + 1
  held$frames[[key]] <- data
  is_plain <- function(x) (is.numeric(x) || is.logical(x)) && !is.object(x) && is.null(dim(x))
  numbers <- names(data)[vapply(data, is_plain, NA)]
  tagged("frame", list(key = key, names = names(data), numbers = numbers, rows = nrow(data)))
}

hold_formula <- function(formula, held) {
  key <- paste("formula", length(held$formulas) + 1)
  held$formulas[[key]] <- formula
  tagged("formula", c(list(key = key), formula[c("text", "outcome", "variables", "has_offset")]))
}

# Each formula names its node on its left, or by its name in the list.
node_formulas <- function(formulas, data, held, caller) {
  formulas <- if (inherits(formulas, "formula")) list(formulas) else as.list(formulas)
  nodes <- if (is.null(names(formulas))) rep("", length(formulas)) else names(formulas)
  read <- Map(function(formula, node) {
    read_formula(formula, data, caller, if (nzchar(node)) node)
  }, formulas, nodes)
  stats::setNames(lapply(read, hold_formula, held), vapply(read, `[[`, "", "outcome"))
}

outgoing <- function(value, name, held) {
  if (inherits(value, "boundfit_result")) {
    return(outgoing_result(value, name, held))
  }
  if (inherits(value, "family")) {
    return(tagged("family", list(family = value$family, link = value$link)))
  }
  if (is.null(value) || is.atomic(value) || inherits(value, crossing_classes)) {
    return(value)
  }
  if (!is.list(value) || !all(oldClass(value) %in% c("list", "dagitty.sets"))) {
    stop_boundfit(sprintf("%s cannot be a %s.%s", name, class(value)[1], way_out(value, name)))
  }
  if (anyDuplicated(names(value)) || !all(nzchar(names(value)))) {
    stop_boundfit(sprintf("In %s, give every item a name of its own, or name none.", name))
  }
  lapply(unclass(value), outgoing, name, held)
}

crossing_classes <- c("boundfit_tagged", "data.frame", "Matrix", "POSIXlt")

outgoing_result <- function(value, name, held) {
  about <- attr(value, "boundfit")
  if (is.null(about$state)) {
    stop_boundfit(sprintf(
      "%s cannot be a %s. Pass the part of it that you mean.", name, class(value)[1]
    ))
  }
  # Only the object of a follow-up call needs its formulas again, and it is read first.
  if (!length(held$formulas)) held$formulas <- about$formulas
  tagged("result", about$state)
}

way_out <- function(value, name) {
  if (inherits(value, "igraph")) {
    " Pass its ties: igraph::as_data_frame(graph)."
  } else if (inherits(value, "formula")) {
    " Give columns' names as text, such as c(\"age\", \"sex\"), or pass it as formula=."
  } else if (name %in% c("learner", "propensity_learner")) {
    " Choose one by name: \"auto\", \"linear\", \"lasso\", \"forest\" or \"boosting\"."
  } else if (name == "missing") {
    " Choose \"raise\" or \"drop\"."
  } else if (name == "family") {
    " Give one of glm's, such as binomial()."
  } else if (is.function(value)) {
    " Put a column's name in quotes."
  } else {
    ""
  }
}
