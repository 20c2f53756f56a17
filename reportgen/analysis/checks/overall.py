from reportgen.analysis.checks.result import ROWS_TO_PASS as ROWS_TO_PASS

PLAUSIBLE_SPREAD = (0.8, 1.2)
