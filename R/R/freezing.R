# A term must be the same function of a row after the treatment is set as it was at the fit.
#
# Knots, centres and summaries such as mean(age) are frozen in the term's code. New rows are
# evaluated beside the observed ones, which holds still whatever depends only on the values that
# occur, as relevel(factor(a), "1") does. A term that still depends on other rows is refused.

freeze_term <- function(code, formula, columns, rows, repeats) {
  names <- intersect(free_names(code), formula$variables)
  prototypes <- formula$prototypes[match(names, formula$variables)]
  home <- environment(formula$terms)
  restored <- function(columns) Map(restore_column, columns[names], prototypes)
  term <- list(label = term_label(code), names = names)
  as_labels <- is.name(code) && prototypes[[1]]$labelled
  if (!is.name(code)) {
    people <- restored(lapply(columns[names], rep, repeats))
    code <- freeze_code(code, people, sum(repeats), home)
  }
  term$evaluate <- function(columns, count) {
    values <- eval(code, restored(columns), home)
    if (NROW(values) != count || !length(names)) {
      stop_boundfit(paste(
        "The term", term$label, "does not come from the data's columns alone, row by row.",
        "Make each vector in it a column of the data, and write the term with the columns' names."
      ))
    }
    if (inherits(values, "haven_labelled")) values <- bare(values)
    if (as_labels || is.character(values)) factor(values) else values
  }
  term$values <- drop_unused_levels(term$evaluate(columns, rows))
  if (!is.name(code)) refuse_looking_across_rows(term, columns[names], rows)
  if (!is.name(code)) refuse_unmatched_text(term)
  term$plain <- is.name(code)
  term
}

freeze_code <- function(code, people, count, home) {
  opaque <- c("function", "~", "quote", "$", "@", "::", "{")
  if (!is.call(code) || deparse1(code[[1]]) %in% opaque) {
    return(code)
  }
  for (position in seq_along(code)[-1]) {
    if (is.call(code[[position]])) {
      code[position] <- list(freeze_code(code[[position]], people, count, home))
    }
  }
  if (!any(all.vars(code) %in% names(people))) {
    return(code)
  }
  # A part may make sense only inside the whole, whose own errors are reported later.
  value <- tryCatch(suppressWarnings(eval(code, people, home)), error = function(error) NULL)
  if (is.null(value) || !is.atomic(value)) {
    return(code)
  }
  if (NROW(value) != count) {
    return(value)
  }
  # makepredictcall() looks the function up by itself, and knows scale() only by its bare name.
  if (identical(code[[1]], quote(base::scale))) code[[1]] <- quote(scale)
  if (identical(code[[1]], quote(scale))) code <- match.call(scale, code)
  tryCatch(stats::makepredictcall(value, code), error = function(error) code)
}

drop_unused_levels <- function(values) {
  if (is.factor(values) && any(tabulate(values, nlevels(values)) == 0)) {
    return(values[, drop = TRUE])
  }
  values
}

# A comparison with a misspelt value is constant, so its term would just be left out.
refuse_unmatched_text <- function(term) {
  has_text <- grepl("\"", term$label, fixed = TRUE)
  if (has_text && isTRUE(all(term$values == term$values[1]))) {
    stop_boundfit(paste(
      "The term", term$label, "is the same in every row used. Check the spelling of its values,",
      "or leave it out."
    ))
  }
}

# The rows are reversed, and joined by copies of one, which moves ranks, means and lags.
refuse_looking_across_rows <- function(term, columns, rows) {
  for (copied in unique(c(which.min(xtfrm(columns[[1]])), which.max(xtfrm(columns[[1]]))))) {
    taken <- c(rep(copied, min(rows, 1000)), rev(seq_len(rows)))
    values <- suppressWarnings(term$evaluate(lapply(columns, `[`, taken), length(taken)))
    refuse_changed(term, values, take_rows(term$values, taken))
  }
}

term_on_new_rows <- function(term, columns, new, count) {
  rows <- if (term$plain) 0 else NROW(term$values)
  beside <- function(name) c(columns[[name]][seq_len(rows)], new[[name]])
  values <- term$evaluate(lapply(stats::setNames(nm = term$names), beside), rows + count)
  if (rows) refuse_changed(term, take_rows(values, seq_len(rows)), term$values)
  values <- take_rows(values, rows + seq_len(count))
  if (!is.factor(term$values)) {
    return(values)
  }
  codes <- match(levels(values), levels(term$values))[as.integer(values)]
  if (any(unseen <- is.na(codes) & !is.na(values))) {
    stop_boundfit(sprintf(
      "The term %s would be '%s', which it is in none of the rows used, so it has no prediction.",
      term$label, as.character(values[unseen][1])
    ))
  }
  attributes(codes) <- attributes(unname(term$values))
  codes
}

take_rows <- function(values, rows) {
  if (is.matrix(values)) unclass(values)[rows, , drop = FALSE] else values[rows]
}

refuse_changed <- function(term, values, expected) {
  same <- if (is.factor(values) || is.factor(expected)) {
    identical(as.character(values), as.character(expected))
  } else {
    isTRUE(all.equal(as.double(values), as.double(expected), tolerance = 1e-10))
  }
  if (!same) {
    stop_boundfit(paste(
      "The term", term$label, "depends on other rows, so it would change when the treatment is",
      "set. Use scale(), poly() or splines::ns(), which are frozen at the fit. Compute it as a",
      "column first only if the treatment is not in it. For the effect of other people's",
      "treatment, use interference_effects()."
    ))
  }
}
