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
  # These are the terms that glm would use. Written out as text, (age > 50) would lose its brackets.
  terms <- in_formula(text, stats::terms(whole, data = others))
  parts <- parts_of(terms)[is_used(terms)]
  for (part in Filter(is.call, parts)) refuse_special(part, data, environment(terms))
  variables <- formula_variables(parts, names(data), environment(terms))
  prototypes <- lapply(variables, function(name) column_prototype(data[[name]], name))
  list(
    text = gsub("\\s{2,}", " ", deparse1(stats::formula(terms))), outcome = outcome,
    variables = variables, has_offset = !is.null(attr(terms, "offset")), terms = terms,
    prototypes = prototypes
  )
}

# The names and calls that the terms are products of.
parts_of <- function(terms) {
  as.list(attr(terms, "variables"))[-1]
}

# Whether each part, in rows, is in each term, in columns.
membership <- function(terms) {
  matrix(attr(terms, "factors") > 0, length(parts_of(terms)))
}

# The outcome is not, nor is a subtracted part.
is_used <- function(terms) {
  rowSums(membership(terms)) > 0 | seq_along(parts_of(terms)) %in% attr(terms, "offset")
}

# To other packages these describe the design. glm would fit a slope on them.
refuse_special <- function(part, data, home) {
  called <- deparse1(part[[1]])
  is_logical <- function(side) {
    is.logical(tryCatch(suppressWarnings(eval(side, data, home)), error = identity))
  }
  if (called == "|" && all(vapply(as.list(part)[-1], is_logical, NA))) {
    return()
  }
  advice <- switch(sub(".*::", "", called),
    `|` = ,
    `||` = paste("For \"or\", write I() round it. For a random effect:", cluster_advice),
    cluster = ,
    frailty = cluster_advice,
    strata = paste(
      "To adjust for the column, write factor() in its place. For a survey's strata, name the",
      "column in strata=, and for matched sets in cluster=."
    ),
    offset = if (called != "offset") "Write plain offset(), which is the only spelling R knows."
  )
  if (!is.null(advice)) {
    stop_boundfit(paste0("A formula cannot hold the term ", term_label(part), ". ", advice))
  }
}

cluster_advice <- paste(
  "Take the term out, subtract its column from any `.`, and name the column in cluster=. If the",
  "groups also confound the effect, keep the column in the formula inside factor()."
)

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
      "outcome as analysed. Make that a column, or use threshold=, event= or time=. Give counts of",
      "events and non-events a row each, with an outcome of 1 or 0 and the count in frequency=."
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
formula_variables <- function(parts, columns, home) {
  whole_terms <- vapply(Filter(is.name, parts), as.character, "")
  names <- unique(unlist(lapply(parts, free_names)))
  constant <- vapply(names, exists, NA, envir = home)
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

# The design for the observed rows, and the columns of it that the settings change, for those rows
# or the target's. `measured` says which columns Python has read as numbers.
model_matrices <- function(formula, columns, measured, rows, repeats, settings, target,
                           target_rows, most_columns) {
  by_name <- function(values) {
    plain <- lapply(values, function(value) if (is.factor(value)) as.character(value) else value)
    stats::setNames(plain, formula$variables)
  }
  columns <- by_name(columns)
  settings <- lapply(settings, function(setting) Filter(Negate(is.null), by_name(setting)))
  used <- is_used(formula$terms)
  in_formula(formula$text, {
    parts <- parts_of(formula$terms)[used]
    for (name in vapply(Filter(is.name, parts), as.character, "")) {
      refuse_numbers_as_text(name, columns[[name]], formula, by_name(measured)[[name]])
    }
    terms <- lapply(parts, freeze_term, formula, columns, rows, repeats)
    values <- lapply(terms, `[[`, "values")
    in_terms <- membership(formula$terms)[used, , drop = FALSE]
    refuse_wide_design(in_terms, values, most_columns)
    observed <- design_of(formula$terms, values, rows)
    moved_by <- function(names) vapply(terms, function(term) any(term$names %in% names), NA)
    moving <- colSums(in_terms & moved_by(unlist(lapply(settings, names)))) > 0
    changed <- attr(observed$matrix, "assign") %in% which(moving)
    under <- function(setting) {
      moved <- moved_by(names(setting)) | !is.null(target)
      if (is.null(target) && !any(moved)) {
        return(observed)
      }
      count <- if (is.null(target)) rows else target_rows
      new <- if (is.null(target)) columns else by_name(target)
      new[names(setting)] <- lapply(setting, rep, count)
      values[moved] <- lapply(terms[moved], term_on_new_rows, columns, new, count)
      design_of(formula$terms, values, count)
    }
    first <- under(settings[[1]])
    changes <- function(design) {
      list(matrix = design$matrix[, changed, drop = FALSE], offset = design$offset)
    }
    list(
      observed = observed, averaged = if (!is.null(target)) first, changed = changed,
      counterfactual = c(list(changes(first)), lapply(settings[-1], function(s) changes(under(s))))
    )
  })
}

# glm would make a factor of these, which is seldom what was meant.
refuse_numbers_as_text <- function(name, values, formula, measured) {
  is_text <- formula$prototypes[[match(name, formula$variables)]]$text
  if (is_text && measured && length(unique(values)) > 2) {
    stop_boundfit(sprintf(
      "Column '%s' holds numbers or dates as text, such as \"%s\". %s", name, values[1],
      "Write as.numeric(), as.Date() or factor() round it, to say which it is."
    ))
  }
}

refuse_wide_design <- function(in_terms, values, most) {
  widths <- vapply(values, function(x) if (is.factor(x)) nlevels(x) - 1 else NCOL(x), 0)
  width <- sum(vapply(seq_len(ncol(in_terms)), function(term) prod(widths[in_terms[, term]]), 0))
  if (width > most) {
    stop_boundfit(paste(
      "The model would have", format(width, big.mark = ","), "columns; the limit for these rows is",
      paste0(format(most, big.mark = ","), "."), "Merge rare levels, use fewer interactions, or",
      "pass a column that identifies groups as cluster=."
    ))
  }
}

design_of <- function(terms, used_values, rows) {
  values <- rep(list(numeric(rows)), length(parts_of(terms)))
  values[is_used(terms)] <- used_values
  offset <- Reduce(`+`, lapply(values[attr(terms, "offset")], as.double), numeric(rows))
  # A factor with one level has no contrasts, and says no more than a constant.
  values <- lapply(values, function(x) if (is.factor(x) && nlevels(x) < 2) as.double(x) else x)
  names(values) <- vapply(parts_of(terms), term_label, "")
  frame <- structure(values, class = "data.frame", row.names = c(NA, -rows), terms = terms)
  matrix <- stats::model.matrix(terms, frame)
  rownames(matrix) <- NULL
  list(matrix = matrix, offset = offset)
}

# As model.frame() names its columns.
term_label <- function(code) {
  paste(deparse(code, width.cutoff = 500, backtick = is.call(code)), collapse = " ")
}
