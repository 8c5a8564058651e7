# Every exported function comes through call_python(), whichever language is the host.

# `frame` is the exported function's own. Only the arguments that the user gave are sent, so the
# defaults are Python's. For a method, the first argument is the object.
call_python <- function(name, frame, method = FALSE) {
  call <- sys.call(-1)
  formal <- formals(sys.function(-1))
  with_call(call, {
    # The function itself goes in the call, since the argument missing= would mask its name.
    is_absent <- function(name) eval(as.call(list(missing, as.name(name))), frame)
    absent <- vapply(names(formal), is_absent, NA)
    needed <- absent & vapply(formal, identical, NA, substitute())
    if (any(needed)) {
      stop_boundfit(sprintf("%s= is needed, and has no default.", names(formal)[needed][1]))
    }
    arguments <- lapply(stats::setNames(nm = names(formal)[!absent]), argument_value, frame)
    if ("seed" %in% names(formal) && is.null(frame$seed)) {
      arguments$seed <- sample.int(.Machine$integer.max, 1)
    }
    caller <- parent.frame(2)
    if (method) {
      ask_python(name, arguments[-1], arguments[[1]], call, caller)
    } else {
      ask_python(name, arguments, NULL, call, caller)
    }
  })
}

# glm takes `weights = w` from the data, so its users write bare names here too.
argument_value <- function(name, frame) {
  withCallingHandlers(get(name, frame), error = function(error) {
    code <- do.call(substitute, list(as.name(name), frame))
    if (name != "data" && is.name(code) && as.character(code) %in% names(frame$data)) {
      stop_boundfit(sprintf("Put a column's name in quotes: %s = \"%s\".", name, paste(code)))
    }
  })
}

ask_python <- function(name, arguments, object, call, caller = globalenv()) {
  # What stays in R until Python asks for it.
  held <- new.env()
  held$frames <- list()
  held$formulas <- list()
  message <- pack(list(
    call = name,
    object = outgoing(object, "The first argument", held),
    arguments = outgoing_arguments(arguments, held, caller)
  ))
  answer <- function(question) answer_python(question, held)
  reply <- unpack(python_door()(message, answer), function(about) as_result(about, held$formulas))
  if (isTRUE(reply$interrupted)) interrupt()
  if (!is.null(reply$error)) stop_boundfit(reply$error, reply$classes, call)
  for (text in reply$warnings) {
    warning(warningCondition(text, class = "boundfit_warning", call = short_call(call)))
  }
  reply$value
}

answer_python <- function(question, held = NULL) {
  warnings <- character()
  answer <- function() {
    request <- unpack(question)
    given <- request$arguments
    value <- switch(request$task,
      columns = frame_columns(held$frames[[given$key]], given$positions, given$row_names),
      matrices = do.call(model_matrices, c(list(held$formulas[[given$key]]), given[-1])),
      dagitty = ask_dagitty(given$questions)
    )
    pack(list(value = value, warnings = unique(warnings)))
  }
  tryCatch(
    withCallingHandlers(answer(), warning = function(warning) {
      warnings <<- c(warnings, conditionMessage(warning))
      invokeRestart("muffleWarning")
    }),
    error = function(error) pack(list(error = conditionMessage(error))),
    interrupt = function(signal) pack(list(interrupted = TRUE))
  )
}

frame_columns <- function(data, positions, row_names) {
  list(
    columns = lapply(positions, function(at) as_column(.subset2(data, at), names(data)[at])),
    row_names = if (row_names) attr(data, "row.names"),
    empty_rows = empty_rows(data)
  )
}

stop_boundfit <- function(message, classes = "boundfit_input_error", call = NULL) {
  stop(errorCondition(message, class = union(classes, "boundfit_error"), call = short_call(call)))
}

# Our errors name the function that the user called.
with_call <- function(call, code) {
  tryCatch(code, boundfit_error = function(error) {
    error$call <- short_call(call)
    stop(error)
  })
}

# A call from do.call() holds the function's body and the whole data.
short_call <- function(call) {
  if (is.call(call) && !is.function(call[[1]])) call[1]
}

# What R itself does on Ctrl-C: handlers get their turn, and then it returns to the prompt.
interrupt <- function() {
  signalCondition(structure(list(), class = c("interrupt", "condition")))
  invokeRestart("abort")
}
