"""Does quitting smoking change the risk of death? Bounds from the NHEFS cohort.

The data are the NHANES I Epidemiologic Follow-up Study's, as prepared by Hernán and Robins and
shipped in the causaldata package.
"""

from causaldata import nhefs_complete

import boundfit as bf

fit = bf.confounding_bounds(
    nhefs_complete.load_pandas().data,
    treatment="qsmk",
    outcome="death",
    covariates=[
        *["sex", "race", "age", "education", "wt71"],
        *["smokeintensity", "smokeyrs", "exercise", "active"],
    ],
    bounds=1.5,
    seed=1,
)
print(fit)
