"""Does quitting smoking change the risk of death? Bounds from the NHEFS cohort.

The data are the NHANES I Epidemiologic Follow-up Study's, as prepared by Hernán and Robins and
shipped in the causaldata package.
"""

from causaldata import nhefs_complete

import boundfit as bf

fit = bf.confounding_bounds(
    nhefs_complete.load_pandas().data,
    treatment="qsmk",
    formula="""
        death ~ qsmk + sex + race + age + I(age**2) + C(education)
        + smokeintensity + I(smokeintensity**2) + smokeyrs + I(smokeyrs**2)
        + C(exercise) + C(active) + wt71 + I(wt71**2) + qsmk:smokeintensity
    """,
    bounds=1.5,
    seed=1,
)
print(fit)
