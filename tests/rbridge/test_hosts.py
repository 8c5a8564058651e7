import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import boundfit as bf
from tests.rbridge.hosts import HOSTS, NEEDS_R, command, run

pytestmark = NEEDS_R

COVARIATES = ["sex", "race", "age", "education", "smokeintensity", "smokeyrs", "wt71"]
READ = """
nhefs <- read.csv("nhefs.csv")
nhefs$education <- factor(nhefs$education)
"""
TEN_FORMULAS = """
nhefs$`years smoked` <- nhefs$smokeyrs
cases <- list(
  death ~ qsmk + sex + age + I(age^2) + factor(exercise) + wt71 + I(wt71^2),
  death ~ qsmk * poly(age, 3) + education,
  death ~ qsmk + splines::ns(age, 4) + splines::bs(wt71, df = 5),
  death ~ .,
  death ~ qsmk * `years smoked` + log(`years smoked` + 1) + sqrt(smokeintensity),
  death ~ (qsmk + sex + race)^2 + scale(age) - sex:race,
  death ~ 0 + education + qsmk %in% education + cut(age, c(0, 40, 55, 100)),
  death ~ factor(qsmk) + I(qsmk * (age > 50)) + relevel(education, "3") + age,
  smokeintensity ~ qsmk + sex + offset(log(smokeyrs)),
  wt71 ~ qsmk * ordered(exercise) + poly(age, 2, raw = TRUE)
)
families <- c(rep(list(binomial()), 8), list(poisson(), Gamma("log")))
gaps <- mapply(function(formula, family) {
  data <- if (identical(formula[[3]], quote(.))) nhefs[names(nhefs) != "years smoked"] else nhefs
  table <- tidy(confounding_bounds(data, "qsmk", formula = formula, family = family, n_boot = 0))
  model <- glm(formula, family, data, control = list(epsilon = 1e-13, maxit = 100))
  theirs <- sapply(0:1, function(a) mean(predict(model, replace(data, "qsmk", a), "response")))
  max(abs(table$estimate[table$term == "mean"] - theirs))
}, cases, families)
writeLines(jsonlite::toJSON(gaps, digits = NA), "gaps.json")
"""


@pytest.fixture
def nhefs(tmp_path):
    from causaldata import nhefs_complete

    columns = ["death", "qsmk", "exercise", *COVARIATES]
    # Sixty-fourths are exact in decimal text, so both languages read the very same numbers.
    data = (nhefs_complete.load_pandas().data[columns].astype(float) * 64).round() / 64
    data.to_csv(tmp_path / "nhefs.csv", index=False)
    return data.assign(education=pd.Categorical(data["education"].astype(int).astype(str)))


@pytest.mark.parametrize("host", HOSTS)
def test_both_hosts_give_pythons_table_and_glms_means(host, nhefs, tmp_path):
    code = f"""{READ}
    fit <- confounding_bounds(
      nhefs, treatment = "qsmk", outcome = "death", covariates = c{tuple(COVARIATES)},
      family = binomial, bounds = c(1, 2), n_boot = 500, seed = 1
    )
    table <- tidy(fit)
    table[5:9] <- lapply(table[5:9], sprintf, fmt = "%.17g")
    write.csv(table, "table.csv", row.names = FALSE)
    writeLines(format(fit), "summary.txt")
    stopifnot(inherits(plot(fit), "ggplot"), nrow(confint(fit)) == 12, glance(fit)$gamma == 2)
    stopifnot(inherits(tryCatch(e_value(-1), error = identity), "boundfit_input_error"))
    stopifnot(cross_check("A -> Y")$agrees)
    {TEN_FORMULAS}"""
    run(host, code, tmp_path)
    fit = bf.confounding_bounds(
        nhefs,
        treatment="qsmk",
        outcome="death",
        covariates=COVARIATES,
        family="binomial",
        bounds=(1, 2),
        n_boot=500,
        seed=1,
    )
    table = pd.read_csv(tmp_path / "table.csv", converters=dict.fromkeys(range(4, 9), float))
    pd.testing.assert_frame_equal(table, fit.tidy(), check_exact=True)
    assert (tmp_path / "summary.txt").read_text("utf-8") == f"{fit}\n"
    gaps = json.loads((tmp_path / "gaps.json").read_text())
    assert len(gaps) == 10
    assert max(gaps) < 1e-6


def test_rs_tests_of_misread_input_pass_with_python_as_the_host(tmp_path):
    folder = Path(__file__).parents[2] / "R" / "tests" / "testthat"
    tests = [(folder / name).read_text("utf-8") for name in ("helper-data.R", "test-misread.R")]
    said = run("rpy2", "\n".join(["library(testthat)", *tests]), tmp_path)
    assert said.count("Test passed") == tests[1].count("test_that(")


def test_python_sees_rs_columns_intact():
    """A round trip can hide corruption, so this looks at the Python side."""
    from boundfit.rsession import embedded, wire

    code = """pack(list2DF(list(
      integer = c(7L, NA), logical = c(TRUE, NA), text = c("NA", NA),
      date = as.Date(c("1970-01-11", NA)), scaled = scale(c(1, NA), FALSE, 2)[, 1],
      factor = factor(c("low", NA), c("low", "high"), ordered = TRUE),
      coded = haven::labelled_spss(c(2, -9), c(no = 1, yes = 2, refused = -9), na_values = -9)
    )))"""
    frame = wire.unpack(embedded.from_r(embedded.r().evalr(code, envir=embedded.package())))
    assert frame.iloc[0].tolist() == [7, np.True_, "NA", 10, 0.5, "low", "yes"]
    assert frame.iloc[1].isna().all()
    assert frame["factor"].dtype == pd.CategoricalDtype(["low", "high"], ordered=True)


def test_a_saved_result_needs_no_python_until_a_follow_up(tmp_path):
    fitting = """
    fit <- confounding_bounds(
      simulate_antihistamine(), "antihistamine", formula = asthma ~ antihistamine * sex, n_boot = 50
    )
    saveRDS(list(fit = fit, table = tidy(fit), benchmark = benchmark(fit)), "fit.rds")
    print(fit)
    """
    printed = run("reticulate", fitting, tmp_path)
    reading = """
    saved <- readRDS("fit.rds")
    print(saved$fit)
    stopifnot(identical(tidy(saved$fit), saved$table), nrow(confint(saved$fit)) == 4)
    stopifnot(!"reticulate" %in% loadedNamespaces())
    """
    follow_up = "stopifnot(identical(benchmark(saved$fit), saved$benchmark))"
    assert run("reticulate", reading + follow_up, tmp_path) == printed
    advice = "cat(tryCatch(benchmark(saved$fit), boundfit_setup_error = conditionMessage))"
    said = run("reticulate", reading + advice, tmp_path, RETICULATE_PYTHON=str(tmp_path / "none"))
    assert said.startswith(printed)
    assert "none could be started" in said
    assert "virtualenv_install" in said


def test_a_missing_or_mismatched_package_gets_the_commands(tmp_path):
    code = "cat(tryCatch(e_value(2), boundfit_setup_error = conditionMessage))"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    python = str(tmp_path / "bare" / "bin" / "python")
    said = run("reticulate", code, tmp_path, RETICULATE_PYTHON=python)
    assert "cannot import boundfit" in said
    assert "virtualenv_install" in said
    (tmp_path / "boundfit.py").write_text('__version__ = "0.0.1"')
    said = run("reticulate", code, tmp_path, RETICULATE_PYTHON=python)
    assert "has boundfit 0.0.1" in said
    assert "virtualenv_install" in said


@pytest.mark.parametrize("host", HOSTS)
def test_ctrl_c_is_rs_interrupt_and_the_session_goes_on(host, tmp_path):
    code = """
    set.seed(1)
    # With so few events every replicate is refitted, which takes long enough to interrupt.
    data <- data.frame(a = rbinom(2e4, 1, 0.5), y = rbinom(2e4, 1, 0.02), x = rnorm(2e4))
    invisible(confounding_bounds(data, "a", "y", "x", family = binomial, n_boot = 2))
    file.create("started")
    ending <- tryCatch(
      confounding_bounds(data, "a", "y", "x", family = binomial, n_boot = 1e6, n_jobs = 2),
      interrupt = function(signal) "interrupted"
    )
    writeLines(paste(ending, e_value(1.8)$estimate), "ending.txt")
    """
    with subprocess.Popen(command(host, code, tmp_path), cwd=tmp_path) as process:
        try:
            while not (tmp_path / "started").exists() and process.poll() is None:
                time.sleep(0.05)
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0
        finally:
            process.kill()
    assert (tmp_path / "ending.txt").read_text() == "interrupted 3\n"
