# Lint the package, then run R CMD check with its examples and tests. Any warning is a failure.
# Usage: Rscript check.R PATH, from a folder that may be written in.

path <- normalizePath(commandArgs(trailingOnly = TRUE))
r <- function(...) system2(file.path(R.home("bin"), "R"), c("CMD", ...))

lints <- lintr::lint_package(path)
print(lints)

# The machine may be offline, and the check would wait for the list of CRAN's packages.
dir.create("src/contrib", recursive = TRUE)
invisible(file.create("src/contrib/PACKAGES"))
writeLines(sprintf("options(repos = c(CRAN = %s))", deparse(paste0("file://", getwd()))), "offline.R")
Sys.setenv(R_PROFILE_USER = normalizePath("offline.R"))

failed <- r("build", shQuote(path)) != 0 ||
  r("check", "--no-manual", Sys.glob("boundfit_*.tar.gz")) != 0
status <- grep("^Status:", readLines("boundfit.Rcheck/00check.log"), value = TRUE)
for (log in Sys.glob("boundfit.Rcheck/tests/testthat.Rout*")) {
  lines <- readLines(log)
  writeLines(if (failed) lines else utils::tail(grep("^\\[ FAIL", lines, value = TRUE), 1))
}
quit(status = as.integer(failed || length(lints) > 0 || any(grepl("ERROR|WARNING", status))))
