# R's many kinds of column, as the four that cross to Python, and back again for a formula.

seconds_in_day <- 86400

# Numbers, logicals, text or a factor. Dates and times become days since 1970.
as_column <- function(value, name, keep_names = FALSE) {
  if (inherits(value, "POSIXlt")) value <- as.POSIXct(value)
  if (!is.atomic(value) || is.complex(value) || is.raw(value) || NCOL(value) != 1) {
    stop_boundfit(sprintf(
      "%s must hold one number, date or label for each row, not a %s.",
      if (keep_names) name else sprintf("Column '%s'", name),
      if (is.atomic(value) && NCOL(value) != 1) "matrix" else typeof(value)
    ))
  }
  column <- if (is.factor(value)) {
    without_missing_level(value)
  } else if (inherits(value, "haven_labelled")) {
    labelled_column(value)
  } else if (inherits(value, "POSIXct")) {
    as.double(value) / seconds_in_day
  } else if (inherits(value, "integer64")) {
    # As text, ids that are too long for a double stay distinct.
    as.character(value)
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

# A factor if every value has a label, and otherwise the values. Declared missing codes become NA.
labelled_column <- function(value) {
  values <- bare(value)
  absent <- values %in% attr(value, "na_values")
  if (!is.null(span <- attr(value, "na_range"))) {
    absent <- absent | (!is.na(values) & values >= span[1] & values <= span[2])
  }
  values[absent] <- NA
  codes <- label_codes(value)
  if (!length(codes) || !all(is.na(values) | values %in% codes)) {
    return(values)
  }
  structure(match(values, codes), levels = names(codes), codes = unname(codes), class = "factor")
}

label_codes <- function(value) {
  codes <- sort(attr(value, "labels", exact = TRUE))
  shared <- names(codes) %in% names(codes)[duplicated(names(codes))] | !nzchar(names(codes))
  if (any(shared)) names(codes)[shared] <- sprintf("%s [%s]", names(codes), codes)[shared]
  codes
}

# What `restore_column` needs to know of a column: its attributes and, for text, its spellings.
column_prototype <- function(value) {
  if (inherits(value, "POSIXlt")) value <- as.POSIXct(value)
  kept <- setdiff(names(attributes(value)), c("names", "dim", "dimnames", "tsp"))
  if (inherits(value, c("integer64", "ts"))) kept <- character()
  spellings <- if (is.factor(value)) {
    levels(without_missing_level(value))
  } else if (is.character(value)) {
    unique(bare(value))
  }
  list(attributes = attributes(value)[kept], spellings = spellings, logical = is.logical(value))
}

# The values that Python has read and cleaned, as the kind of column that they came from.
restore_column <- function(values, prototype) {
  kept <- prototype$attributes
  if (prototype$logical) {
    return(as.logical(values))
  }
  if ("haven_labelled" %in% kept$class && is.character(values)) {
    codes <- label_codes(do.call(structure, c(list(NA), kept["labels"])))
    found <- match(values, trim(names(codes)))
    if (!anyNA(found)) values <- unname(codes[found])
  } else if (!is.null(prototype$spellings)) {
    spellings <- prototype$spellings
    read <- if (is.numeric(values)) suppressWarnings(as.double(spellings)) else trim(spellings)
    found <- match(values, read)
    # Another imputed frame may have a level that the first lacks.
    added <- unique(as.character(values[is.na(found)]))
    found[is.na(found)] <- length(spellings) + match(as.character(values[is.na(found)]), added)
    is_factor <- "factor" %in% kept$class
    if (is_factor) kept$levels <- c(spellings, added)
    values <- if (is_factor) found else c(spellings, added)[found]
  } else if ("POSIXct" %in% kept$class) {
    values <- round(values * seconds_in_day, 5)
  }
  attributes(values) <- kept
  values
}

trim <- function(text) {
  trimws(as.vector(texts(text)), whitespace = "[\\h\\v]")
}
