# Runs a vignette's R steps for build.py: Rscript running.R steps.json outcomes.json

options(warn = 2, width = 80)
files <- commandArgs(trailingOnly = TRUE)
page <- new.env(parent = globalenv())

run_step <- function(step) {
  labels <- NULL
  printed <- utils::capture.output(for (call in parse(text = step$code, encoding = "UTF-8")) {
    result <- withVisible(eval(call, page))
    if (result$visible && inherits(result$value, "ggplot")) {
      stopifnot("A picture must follow a block that plots." = !is.null(step$figure))
      ggplot2::ggsave(
        step$figure, result$value,
        width = 7, height = 5, dpi = step$dpi, bg = "white"
      )
      labels <- unlist(lapply(c("title", "x", "y", "caption"), \(at) result$value$labels[[at]]))
    } else if (result$visible) {
      print(result$value)
    }
  })
  list(printed = paste(printed, collapse = "\n"), labels = paste(labels, collapse = "\n"))
}

jsonlite::write_json(lapply(jsonlite::read_json(files[1]), run_step), files[2], auto_unbox = TRUE)
