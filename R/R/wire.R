# The messages that pass between R and Python: a JSON tree, then the arrays that its nodes point
# to, all as raw vectors. boundfit/rsession/wire.py is the other end.

# Something that only `kind` says how to read.
tagged <- function(kind, fields) {
  structure(list(kind = kind, fields = fields), class = "boundfit_tagged")
}

pack <- function(value) {
  blobs <- list()
  store <- function(content) {
    blobs[[length(blobs) + 1]] <<- if (is.raw(content)) content else writeBin(content, raw())
    length(blobs)
  }
  tree <- write_node(value, store)
  header <- jsonlite::toJSON(tree, auto_unbox = TRUE, null = "null", digits = NA)
  c(list(charToRaw(enc2utf8(header))), blobs)
}

write_node <- function(value, store) {
  if (is.null(value)) {
    list(type = "null")
  } else if (is.raw(value)) {
    list(type = "raw", blob = store(value))
  } else if (inherits(value, "boundfit_tagged")) {
    list(type = "tagged", kind = value$kind, fields = write_node(value$fields, store))
  } else if (inherits(value, "Matrix") || (is.matrix(value) && !is.character(value))) {
    write_matrix(value, store)
  } else if (is.matrix(value)) {
    write_node(as.data.frame(value), store)
  } else if (is.data.frame(value)) {
    columns <- unname(Map(as_column, value, names(value)))
    items <- lapply(columns, write_vector, store)
    list(type = "frame", names = texts(names(value)), items = items, rows = nrow(value))
  } else if (is.list(value)) {
    node <- list(type = "list", items = lapply(unname(value), write_node, store))
    if (!is.null(names(value))) node$names <- texts(names(value))
    node
  } else {
    write_vector(as_column(value, "An argument", keep_names = TRUE), store)
  }
}

write_matrix <- function(value, store) {
  node <- list(
    type = "matrix",
    shape = dim(value),
    row_names = texts(rownames(value)),
    column_names = texts(colnames(value))
  )
  if (inherits(value, "Matrix")) {
    node$type <- "sparse"
    general <- methods::as(methods::as(value, "dMatrix"), "generalMatrix")
    value <- unlist(Matrix::mat2triplet(general), use.names = FALSE)
  }
  c(node, list(blob = store(as.double(value))))
}

write_vector <- function(value, store) {
  node <- list(type = if (is.logical(value)) "logical" else "number")
  if (!is.null(names(value))) node$names <- texts(names(value))
  if (is.factor(value)) {
    codes <- attr(value, "codes")
    node$type <- if (is.null(codes)) "factor" else "labelled"
    node$levels <- texts(levels(value))
    node$ordered <- is.ordered(value)
    if (!is.null(codes)) node$codes <- write_vector(codes, store)
  } else if (is.character(value)) {
    distinct <- unique(value[!is.na(value)])
    node$type <- "text"
    node$levels <- texts(distinct)
    value <- match(value, distinct)
  } else if (inherits(value, "difftime")) {
    node$type <- "duration"
    node$unit <- as.double(.difftime(1, attr(value, "units")), units = "secs")
  } else if (inherits(value, "integer64")) {
    # Its bits cross as they are, since R can read them only while bit64 is loaded.
    node$type <- "integer64"
  }
  c(node, list(blob = store(as.double(bare(value)))))
}

# Text as a JSON array of UTF-8, whatever its length and the locale.
texts <- function(value) {
  value <- as.character(value)
  value[is.na(value)] <- "NA"
  unmarked <- Encoding(value) == "unknown"
  valid <- validUTF8(value)
  if (!l10n_info()[["Latin-1"]] && any(unmarked & !valid)) {
    stop_boundfit(sprintf(
      "The text %s is not valid UTF-8. Read the file with its encoding, as in %s.",
      encodeString(value[unmarked & !valid][1], quote = "'"),
      "read.csv(file, fileEncoding = \"latin1\")"
    ))
  }
  if (any(unmarked & valid)) Encoding(value[unmarked & valid]) <- "UTF-8"
  I(enc2utf8(value))
}

# `build` makes the R object for a tagged node.
unpack <- function(message, build = NULL) {
  numbers <- function(node) {
    blob <- message[[node$blob + 1]]
    values <- readBin(blob, "double", length(blob) / 8)
    if (anyNA(values)) values[is.na(values)] <- NA
    values
  }
  items <- function(node) {
    values <- lapply(node$items, read)
    if (length(node$names)) names(values) <- unlist(node$names)
    values
  }
  read <- function(node) {
    switch(node$type,
      null = NULL,
      raw = message[[node$blob + 1]],
      number = numbers(node),
      integer = as.integer(numbers(node)),
      logical = as.logical(numbers(node)),
      text = vapply(node$values, function(text) if (is.null(text)) NA_character_ else text, ""),
      factor = structure(
        as.integer(numbers(node)),
        levels = as.character(read(node$levels)), class = "factor"
      ),
      matrix = array(numbers(node), unlist(node$shape)),
      list = items(node),
      frame = list2DF(items(node), node$rows),
      tagged = build(read(node$fields))
    )
  }
  header <- rawToChar(message[[1]])
  Encoding(header) <- "UTF-8"
  read(jsonlite::parse_json(header))
}
