# Results are plain R values. Their summary and table are stored, so these methods need no Python.

as_result <- function(about, formulas) {
  kept <- about[c("text", "table", "state")]
  if (!is.null(about$state$pickle)) kept$formulas <- formulas
  classes <- c(about$classes, "boundfit_result")
  if (is.null(about$value)) {
    return(structure(about$fields, boundfit = kept, class = classes))
  }
  # A verdict is a logical, and adjustment sets are a list, so their parts go in the attribute.
  kept$fields <- about$fields
  structure(about$value, boundfit = kept, class = c(classes, "boundfit_value"))
}

`$.boundfit_value` <- function(x, name) {
  attr(x, "boundfit")$fields[[name]]
}

# Without this, `!verdict` would keep the verdict's text.
Ops.boundfit_value <- function(e1, e2) {
  if (inherits(e1, "boundfit_value")) e1 <- bare(e1)
  if (!missing(e2) && inherits(e2, "boundfit_value")) e2 <- bare(e2)
  NextMethod()
}

format.boundfit_result <- function(x, ...) {
  strsplit(attr(x, "boundfit")$text, "\n", fixed = TRUE)[[1]]
}

print.boundfit_result <- function(x, ...) {
  writeLines(format(x))
  invisible(x)
}

as.character.boundfit_graph <- function(x, ...) {
  attr(x, "boundfit")$state$graph
}

as.character.boundfit_formula <- function(x, ...) {
  x$text
}

summary.boundfit_result <- function(object, ...) {
  refuse_others(...)
  about <- attr(object, "boundfit")
  structure(list(text = format(object), table = about$table), class = "summary.boundfit_result")
}

print.summary.boundfit_result <- function(x, digits = 3, ...) {
  writeLines(x$text)
  if (NROW(x$table)) {
    writeLines("")
    print(x$table, digits = digits, row.names = FALSE, ...)
  }
  invisible(x)
}

# nolint next: object_name_linter.
as.data.frame.boundfit_result <- function(x, row.names = NULL, optional = FALSE, ...) {
  table <- attr(x, "boundfit")$table
  if (inherits(x, "boundfit_graph")) table <- x$edges
  if (inherits(x, "boundfit_adjustment_sets")) {
    table <- data.frame(set = seq_along(x), size = lengths(x), nodes = vapply(x, toString, ""))
  }
  if (is.logical(x)) table <- data.frame(holds = bare(x))
  if (is.null(table)) stop_boundfit(sprintf("A %s has no table.", class(x)[1]))
  as.data.frame(table, row.names = row.names)
}

tidy.boundfit_result <- function(x, conf.int = TRUE, conf.level = NULL, ...) {
  refuse_others(...)
  check_level(x, conf.level)
  table <- as.data.frame(x)
  if (isFALSE(conf.int)) table[c("conf_low", "conf_high")] <- NULL
  table
}

glance.boundfit_result <- function(x, ...) {
  refuse_others(...)
  facts <- result_facts(x)
  wanted <- c(
    "gamma", "exposure_limit", "n", "people", "n_given", "clusters", "imputations", "model",
    "method", "target", "n_boot", "conf_level", "seed"
  )
  if (!inherits(x, c("boundfit_bounds_table", "boundfit_interference_effects"))) {
    wanted <- unique(names(facts))
  }
  values <- lapply(stats::setNames(nm = intersect(wanted, names(facts))), function(name) {
    if (is.null(facts[[name]])) NA else facts[[name]]
  })
  single <- vapply(values, function(value) is.atomic(value) && length(value) == 1, NA)
  list2DF(lapply(values[single], bare), 1)
}

confint.boundfit_result <- function(object, parm, level = NULL, ...) {
  refuse_others(...)
  check_level(object, level)
  table <- as.data.frame(object)
  level <- result_facts(object)[["conf_level"]]
  if (is.null(table$conf_low) || is.null(level) || all(is.na(table$conf_low))) {
    stop_boundfit("This result has no confidence intervals.")
  }
  limits <- cbind(table$conf_low, table$conf_high)
  keys <- c(object$description$by, "method", "term", "level", "share", "cause", "effect", "bound")
  labels <- lapply(table[intersect(keys, names(table))], function(x) ifelse(is.na(x), "", paste(x)))
  dimnames(limits) <- list(
    trimws(do.call(paste, unname(labels))),
    paste(format(100 * (1 + c(-1, 1) * level) / 2, trim = TRUE, digits = 4), "%")
  )
  if (missing(parm)) {
    return(limits)
  }
  limits[chosen_rows(parm, table, rownames(limits)), , drop = FALSE]
}

# Rows by number, by name, or by their term or method.
chosen_rows <- function(parm, table, names) {
  rows <- lapply(parm, function(one) {
    if (is.numeric(one)) {
      return(intersect(one, seq_along(names)))
    }
    sort(c(which(names == one), which(table$term == one), which(table$method == one)))
  })
  if (!all(lengths(rows))) {
    stop_boundfit(sprintf(
      "parm has %s, which is no row, term or method. The terms are %s.",
      deparse1(parm[lengths(rows) == 0]), toString(dQuote(unique(table$term), FALSE))
    ))
  }
  unique(unlist(rows))
}

coef.boundfit_result <- function(object, ...) {
  refuse_others(...)
  table <- ask_of_model("coefficients", object, sys.call())
  if (is.null(table$model)) stats::setNames(table$estimate, table$term) else table
}

vcov.boundfit_result <- function(object, ...) {
  refuse_others(...)
  table <- ask_of_model("covariance", object, sys.call())
  as.matrix(as.data.frame(table, row.names = names(table)))
}

ask_of_model <- function(name, object, call) {
  with_call(call, {
    if (is.null(attr(object, "boundfit")$state)) stop_boundfit("This result has no coefficients.")
    ask_python(name, list(), object, call)
  })
}

diagnostics <- function(x) {
  call_python("diagnostics", environment(), method = TRUE)
}

# A result's own parts, and then those of its description and assumption.
result_facts <- function(x) {
  parts <- if (inherits(x, "boundfit_value")) attr(x, "boundfit")$fields else unclass(x)
  c(parts, parts[["description"]], parts[["assumption"]])
}

check_level <- function(x, level) {
  fitted <- result_facts(x)[["conf_level"]]
  if (!is.null(level) && !is.null(fitted) && !isTRUE(all.equal(level, fitted))) {
    stop_boundfit(sprintf(
      "The intervals are at the level %s. For %s, refit with conf_level=.", fitted, deparse1(level)
    ))
  }
}

refuse_others <- function(...) {
  if (...length()) {
    given <- c(setdiff(names(list(...)), ""), "an unnamed argument")[1]
    stop_boundfit(sprintf("This method has no use for %s.", given), call = sys.call(-1))
  }
}
