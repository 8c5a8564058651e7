# R's many kinds of column, as the few that cross to Python, and back again for a formula.

seconds_in_day <- 86400
# A haven-labelled column with more unlabelled values than this is not a set of categories.
most_unlabelled <- 10

# Numbers, logicals, text, a factor, a difftime or an integer64. Dates become days since 1970.
as_column <- function(value, name, keep_names = FALSE) {
  if (inherits(value, "POSIXlt")) value <- as.POSIXct(value)
  subject <- if (keep_names) name else sprintf("Column '%s'", name)
  if (!is.atomic(value) || is.complex(value) || is.raw(value) || NCOL(value) != 1) {
    stop_boundfit(sprintf(
      "%s must hold one number, date or label for each row, not a %s.", subject,
      if (is.atomic(value) && NCOL(value) != 1) "matrix" else typeof(value)
    ))
  }
  # lubridate keeps a Period's years and days in attributes, and only its seconds as the value.
  if (isS4(value) && inherits(value, "Period")) {
    stop_boundfit(paste(subject, "is a Period. Use a difftime: as.difftime(8, units = 'weeks')."))
  }
  column <- if (is.factor(value)) {
    without_missing_level(value)
  } else if (inherits(value, "haven_labelled")) {
    labelled_column(value, subject)
  } else if (inherits(value, "POSIXct")) {
    as.double(value) / seconds_in_day
  } else if (inherits(value, "integer64")) {
    structure(bare(value), class = "integer64")
  } else if (inherits(value, "difftime")) {
    .difftime(bare(value), attr(value, "units"))
  } else {
    bare(value)
  }
  names(column) <- if (keep_names) attr(value, "names")
  column
}

bare <- function(value) {
  attributes(value) <- NULL
  value
}

# addNA() makes missingness a level, and glm keeps it as one.
without_missing_level <- function(value) {
  attr(value, "levels")[is.na(levels(value))] <- "(NA)"
  value
}

# A factor if any value in use has a label, and otherwise the values. Declared missing codes are NA.
labelled_column <- function(value, subject) {
  values <- bare(value)
  absent <- values %in% attr(value, "na_values")
  if (!is.null(span <- attr(value, "na_range"))) {
    absent <- absent | (!is.na(values) & values >= span[1] & values <= span[2])
  }
  values[absent] <- NA
  codes <- attr(value, "labels", exact = TRUE)
  codes <- codes[!is.na(codes) & codes %in% values]
  if (!length(codes)) {
    return(values)
  }
  unlabelled <- setdiff(values, codes)
  unlabelled <- unlabelled[!is.na(unlabelled) & nzchar(unlabelled)]
  if (is.numeric(values) && length(unlabelled) > most_unlabelled) {
    stop_boundfit(paste0(
      subject, " mixes numbers with labelled codes: ",
      toString(sprintf("%s is '%s'", codes, names(codes)), 120), ". Set any code that means ",
      "missing to NA. Then use haven::zap_labels() for numbers, or haven::as_factor() for labels."
    ))
  }
  codes <- sort(c(codes, stats::setNames(nm = unlabelled)))
  labels <- names(codes)
  shared <- labels %in% labels[duplicated(labels)] | !nzchar(labels)
  labels[shared] <- sprintf("%s [%s]", labels, codes)[shared]
  structure(match(values, codes), levels = labels, codes = unname(codes), class = "factor")
}

# The rows that are blank in every column, as a spreadsheet's last rows often are.
empty_rows <- function(data) {
  rows <- seq_len(nrow(data))
  for (column in Filter(function(x) is.atomic(x) && is.null(dim(x)), unclass(data))) {
    values <- column[rows]
    is_text <- is.character(values) || is.factor(values)
    blank <- if (is_text) !grepl("[^ \t]", values, useBytes = TRUE) else FALSE
    rows <- rows[is.na(values) | blank]
  }
  rows
}

# What `restore_column` needs to know of a column: its attributes and, for text, its spellings.
column_prototype <- function(value, name) {
  if (inherits(value, "POSIXlt")) value <- as.POSIXct(value)
  kept <- setdiff(names(attributes(value)), c("names", "dim", "dimnames", "tsp"))
  if (inherits(value, c("integer64", "ts"))) kept <- character()
  spellings <- if (is.factor(value)) {
    levels(without_missing_level(value))
  } else if (is.character(value)) {
    unique(bare(value[!is.na(value)]))
  }
  list(
    attributes = attributes(value)[kept], spellings = spellings, logical = is.logical(value),
    labelled = inherits(value, "haven_labelled") && is.factor(as_column(value, name)),
    text = is.character(value) && !inherits(value, "haven_labelled")
  )
}

# Python's values, as the kind of column that they came from. Labels and codes arrive as R's text.
restore_column <- function(values, prototype) {
  kept <- prototype$attributes
  if (prototype$logical) {
    return(as.logical(values))
  }
  if (!is.null(spellings <- prototype$spellings)) {
    # Another imputed frame may have a level that the first lacks.
    added <- setdiff(values, texts(spellings))
    found <- match(values, c(texts(spellings), added))
    is_factor <- "factor" %in% kept$class
    if (is_factor) kept$levels <- c(spellings, added)
    values <- if (is_factor) found else c(spellings, added)[found]
  } else if ("haven_labelled" %in% kept$class) {
    values <- as.double(values)
  } else if ("POSIXct" %in% kept$class) {
    values <- round(values * seconds_in_day, 5)
  }
  attributes(values) <- kept
  values
}
