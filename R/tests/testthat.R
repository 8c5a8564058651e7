library(testthat)
library(boundfit)

if (boundfit_available()) test_check("boundfit") else message("Python's boundfit was not found.")
