# The way to Python: reticulate when R is the host, or the function that rpy2 gives when Python is.

host <- new.env()

python_door <- function() {
  if (is.null(host$door)) host$door <- reticulate_door()
  host$door
}

boundfit_available <- function() {
  tryCatch(is.function(python_door()), boundfit_setup_error = function(error) FALSE)
}

reticulate_door <- function() {
  # Left to itself, reticulate would download a Python that cannot have boundfit in it.
  if (!nzchar(Sys.getenv("RETICULATE_USE_MANAGED_VENV"))) {
    Sys.setenv(RETICULATE_USE_MANAGED_VENV = "no")
    on.exit(Sys.unsetenv("RETICULATE_USE_MANAGED_VENV"))
  }
  module <- tryCatch(reticulate::import("boundfit"), error = function(error) {
    stop_setup(import_failure(error))
  })
  wanted <- as.character(utils::packageVersion("boundfit"))
  found <- if (reticulate::py_has_attr(module, "__version__")) module$`__version__`
  if (!identical(found, wanted)) {
    stop_setup(sprintf(
      "The R package is boundfit %s, but the Python at %s has %s.", wanted, reticulate::py_exe(),
      if (is.null(found)) "only a folder of that name" else paste("boundfit", found)
    ))
  }
  reticulate::import("boundfit.rbridge.dispatch")$dispatch
}

import_failure <- function(error) {
  reason <- strsplit(conditionMessage(error), "\n")[[1]][1]
  if (!reticulate::py_available()) {
    return(sprintf("boundfit needs Python 3.11 or later, and none could be started (%s).", reason))
  }
  sprintf("The Python at %s cannot import boundfit (%s).", reticulate::py_exe(), reason)
}

stop_setup <- function(problem) {
  stop_boundfit(classes = "boundfit_setup_error", paste(
    sep = "\n",
    problem,
    "To install both halves from one copy of boundfit's source, run this in its folder:",
    "    reticulate::install_python()  # only if you have no Python 3.11 or later",
    "    reticulate::virtualenv_create(\"r-boundfit\", version = \">=3.11\")",
    "    reticulate::virtualenv_install(\"r-boundfit\", normalizePath(\".\"))",
    "    install.packages(\"R\", repos = NULL, type = \"source\")",
    "Then restart R. If RETICULATE_PYTHON is set, or another Python is chosen first, that one is",
    "used instead: unset it, or install there with `python -m pip install .`."
  ))
}

# What library() would do for the sources in `package`, which Python's expose() has loaded.
attach_embedded <- function(package, root, door) {
  detach_embedded()
  host$door <- door
  namespace <- parseNamespaceFile(basename(root), dirname(root))
  generics <- list(tidy = generics::tidy, glance = generics::glance)
  homes <- c(tidy = "generics", glance = "generics", coef = "stats", confint = "stats")
  for (row in seq_len(nrow(namespace$S3methods))) {
    entry <- namespace$S3methods[row, ]
    home <- stats::na.omit(c(entry[4], homes[entry[1]], "base"))[1]
    if (requireNamespace(home, quietly = TRUE)) {
      method <- package[[paste(entry[1], entry[2], sep = ".")]]
      registerS3method(entry[1], entry[2], method, asNamespace(home))
    }
  }
  exports <- c(mget(setdiff(namespace$exports, names(generics)), package), generics)
  # Called by name, since R CMD check cannot know that no installed package runs this.
  do.call("attach", list(exports, name = "boundfit", warn.conflicts = FALSE))
  invisible()
}

detach_embedded <- function() {
  host$door <- NULL
  if ("boundfit" %in% search()) detach("boundfit")
  invisible()
}
