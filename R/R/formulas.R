# Formulas stay in R, and mean what they mean to glm. Python asks for their matrices.

# Settle a formula against the data. `outcome` serves if it has no left side, and `.` stands for
# every other column except those in `apart`.
read_formula <- function(formula, data, caller, outcome = NULL, apart = NULL) {
  formula <- as_formula(formula, caller)
  text <- deparse1(formula)
  outcome <- formula_outcome(formula, outcome, text)
  whole <- eval(call("~", as.name(outcome), formula[[length(formula)]]))
  environment(whole) <- environment(formula)
  others <- if ("." %in% all.vars(whole)) {
    list2DF(lapply(stats::setNames(nm = setdiff(names(data), apart)), function(name) NA))
  }
  terms <- in_formula(text, stats::terms(whole, data = others))
  # Written out again, so that a subtracted term's columns are not needed.
  offsets <- as.list(attr(terms, "variables"))[attr(terms, "offset") + 1]
  labels <- c(attr(terms, "term.labels"), vapply(offsets, deparse1, ""))
  if (!length(labels)) labels <- "1"
  intercept <- attr(terms, "intercept") == 1
  right <- stats::reformulate(labels, intercept = intercept, env = environment(formula))
  if (!is.null(others)) whole[[3]] <- right[[2]]
  terms <- stats::terms(right)
  variables <- formula_variables(terms, names(data), text)
  prototypes <- lapply(variables, function(name) column_prototype(data[[name]]))
  list(
    text = gsub("\\s{2,}", " ", deparse1(whole)), outcome = outcome, variables = variables,
    has_offset = length(offsets) > 0, terms = terms, prototypes = prototypes
  )
}

as_formula <- function(formula, caller) {
  if (is.character(formula) && length(formula) == 1) {
    text <- gsub("\\s*\n\\s*", " ", formula)
    formula <- in_formula(text, str2lang(text))
    if (!is.call(formula) || !identical(formula[[1]], quote(`~`))) formula <- call("~", formula)
    return(eval(formula, caller))
  }
  if (!inherits(formula, "formula")) {
    stop_boundfit(sprintf("formula must be like y ~ a + age, not a %s.", class(formula)[1]))
  }
  stats::formula(formula)
}

formula_outcome <- function(formula, outcome, text) {
  if (length(formula) == 2) {
    if (!is.character(outcome) || length(outcome) != 1 || !nzchar(outcome)) {
      stop_boundfit(sprintf("The formula %s has no outcome. Write it as y ~ ...", text))
    }
    return(outcome)
  }
  if (!is.name(formula[[2]])) {
    stop_boundfit(paste(
      "The left of the formula", text, "must be one column, because the bounds apply to the",
      "outcome as analysed. Make that a column, or use threshold=, event=, time= or frequency=."
    ))
  }
  named <- as.character(formula[[2]])
  if (!is.null(outcome) && !identical(unname(outcome), named)) {
    stop_boundfit(sprintf(
      "outcome=%s, but the formula's outcome is \"%s\".", deparse1(outcome), named
    ))
  }
  named
}

# A name inside a term may be a constant from the formula's environment, such as a spline's knots.
# Any other name is taken for a column, so that a misspelling is reported as one.
formula_variables <- function(terms, columns, text) {
  parts <- as.list(attr(terms, "variables"))[-1]
  if (any(vapply(parts, function(part) is.call(part) && deparse1(part[[1]]) == "|", NA))) {
    stop_boundfit(sprintf(
      "The formula %s has a random effect, which glm does not fit. Use cluster=.", text
    ))
  }
  whole_terms <- vapply(Filter(is.name, parts), as.character, "")
  names <- unique(unlist(lapply(parts, free_names)))
  constant <- vapply(names, exists, NA, envir = environment(terms))
  as.character(names[names %in% c(columns, whole_terms) | !constant])
}

free_names <- function(code) {
  if (!is.call(code)) {
    return(all.vars(code))
  }
  parts <- as.list(code)[-1]
  switch(deparse1(code[[1]]),
    `$` = ,
    `@` = free_names(code[[2]]),
    `::` = character(),
    `function` = setdiff(free_names(code[[3]]), names(code[[2]])),
    unlist(lapply(parts, free_names))
  )
}

# A formula is the user's own code, so it can fail in any way.
in_formula <- function(text, code) {
  tryCatch(code, error = function(error) {
    if (inherits(error, "boundfit_error")) stop(error)
    stop_boundfit(sprintf(
      "The formula %s cannot be evaluated: %s", text, conditionMessage(error)
    ))
  })
}

# The design for the observed rows, and for them or the target's rows under each setting.
model_matrices <- function(formula, columns, rows, repeats, settings, target, target_rows,
                           most_columns) {
  by_name <- function(values) {
    plain <- lapply(values, function(value) if (is.factor(value)) as.character(value) else value)
    stats::setNames(plain, formula$variables)
  }
  columns <- by_name(columns)
  in_formula(formula$text, {
    parts <- as.list(attr(formula$terms, "variables"))[-1]
    terms <- lapply(parts, freeze_term, formula, columns, rows, repeats)
    values <- lapply(terms, `[[`, "values")
    refuse_wide_design(formula$terms, values, most_columns)
    under <- function(setting) {
      setting <- Filter(Negate(is.null), by_name(setting))
      count <- if (is.null(target)) rows else target_rows
      new <- if (is.null(target)) columns else by_name(target)
      new[names(setting)] <- lapply(setting, rep, count)
      moved <- vapply(terms, function(term) any(term$names %in% names(setting)), NA)
      moved <- moved | !is.null(target)
      values[moved] <- lapply(terms[moved], term_on_new_rows, columns, new, count)
      design_of(formula$terms, values, count)
    }
    list(
      observed = design_of(formula$terms, values, rows),
      counterfactual = lapply(settings, under)
    )
  })
}

refuse_wide_design <- function(terms, values, most) {
  widths <- vapply(values, function(x) if (is.factor(x)) nlevels(x) - 1 else NCOL(x), 0)
  membership <- attr(terms, "factors")
  width <- if (length(membership)) sum(apply(membership > 0, 2, function(i) prod(widths[i]))) else 1
  if (width > most) {
    stop_boundfit(paste(
      "The model would have", format(width, big.mark = ","), "columns; the limit for these rows is",
      paste0(format(most, big.mark = ","), "."), "Merge rare levels, use fewer interactions, or",
      "pass a column that identifies groups as cluster=."
    ))
  }
}

design_of <- function(terms, values, rows) {
  offset <- Reduce(`+`, lapply(values[attr(terms, "offset")], as.double), numeric(rows))
  # A factor with one level has no contrasts, and says no more than a constant.
  values <- lapply(values, function(x) if (is.factor(x) && nlevels(x) < 2) as.double(x) else x)
  names(values) <- vapply(as.list(attr(terms, "variables"))[-1], term_label, "")
  frame <- structure(values, class = "data.frame", row.names = c(NA, -rows), terms = terms)
  matrix <- stats::model.matrix(terms, frame)
  rownames(matrix) <- NULL
  list(matrix = matrix, offset = offset)
}

# As model.frame() names its columns.
term_label <- function(code) {
  paste(deparse(code, width.cutoff = 500, backtick = is.call(code)), collapse = " ")
}
