# Time the calls in `folder`/job.json in this R session, and write the times to `folder`/times.json.

time_calls <- function(folder) {
  job <- jsonlite::read_json(file.path(folder, "job.json"), simplifyVector = TRUE)
  inputs <- list2env(job$inputs, parent = globalenv())
  for (name in c("d", "ties")) inputs[[name]] <- read.csv(file.path(folder, paste0(name, ".csv")))
  inputs$fit <- eval(str2lang(job$fit), inputs)
  inputs$g <- parse_graph(inputs$text)
  inputs$dag <- dagitty::dagitty(inputs$text)
  best <- function(text) {
    call <- str2lang(text)
    times <- c()
    while (length(times) < 3 && sum(times) < 2) {
      start <- Sys.time()
      eval(call, inputs)
      times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
    }
    min(times)
  }
  jsonlite::write_json(vapply(job$calls, best, 0), file.path(folder, "times.json"), digits = NA)
}
