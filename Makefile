PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

SOLVER ?= $(shell command -v micromamba || command -v mamba || command -v conda)
R_ENV := $(CURDIR)/.env-r
# The user's own R libraries and choice of Python stay out of the tests.
IN_R_ENV := "$(SOLVER)" run --prefix "$(R_ENV)" env OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
	R_LIBS= R_LIBS_USER=none RETICULATE_PYTHON="$(R_ENV)/bin/python" BOUNDFIT_REQUIRE_R=true

.PHONY: demo test lint test-python test-r install-r r-wrappers reference vignettes benchmarks

demo: $(VENV)/examples.installed
	@$(BIN)/python examples/nhefs.py

test: lint test-python test-r

lint: $(VENV)/test.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test-python: $(VENV)/test.installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto -m "not r"

ifeq ($(SOLVER),)
test-r:
	@echo "The R tests did NOT run: they need micromamba, mamba or conda, and none was found."
	@test "$(CI)" != true
else
# R's own checks run beside the tests of the two hosts; both use the installed wheel.
test-r: install-r
	@$(MAKE) --no-print-directory -j2 check-r test-bridge
endif

.PHONY: check-r test-bridge

check-r:
	rm -rf build/r && mkdir -p build/r
	@cd build/r && $(IN_R_ENV) Rscript ../../R/tools/check.R ../../R

test-bridge:
	@$(IN_R_ENV) python -m pytest -q -m r tests/rbridge tests/test_vignettes.py tests/test_docs.py

install-r: .env-r/installed
	@$(IN_R_ENV) python -m pip install --quiet --force-reinstall --no-deps .
	@$(IN_R_ENV) R CMD INSTALL --no-byte-compile R

r-wrappers: $(VENV)/test.installed
	$(BIN)/python R/tools/generate.py

reference: $(VENV)/test.installed
	$(BIN)/python -m docs.reference

vignettes: install-r
	@$(IN_R_ENV) python -m pip install --quiet ".[dask]"
	@$(IN_R_ENV) python -m vignettes.build

benchmarks: install-r
	@$(IN_R_ENV) python -m pip install --quiet ".[benchmarks]"
	@$(IN_R_ENV) POLARS_MAX_THREADS=1 python -m benchmarks.everything

.env-r/installed: environment.yml pyproject.toml
	rm -rf .env-r
	CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
		"$(SOLVER)" env create --quiet --prefix "$(R_ENV)" --file environment.yml
	@$(IN_R_ENV) python -m pip install --quiet --no-compile ".[r,examples]"
	@touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# One stamp for each extra of pyproject.toml.
$(VENV)/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
