# R, its packages and a Python for them. `make test` builds this in .env-r, and pip adds boundfit.
name: boundfit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - rpy2>=3.6
  - r-base>=4.4
  - r-generics
  - r-ggplot2>=3.5
  - r-jsonlite
  - r-reticulate>=1.41
  - r-dagitty
  # For the tests and benchmarks.
  - hypothesis
  - pytest
  - r-boot
  - r-data.table
  - r-haven
  - r-lintr
  - r-matrix
  - r-survival
  - r-testthat
  - r-tibble
