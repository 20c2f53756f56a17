"""What a column's name suggests about it."""

import re

ROW_INDEX = re.compile(r"index|unnamed:?\d+|indexlevel\d+|rownames|\.\.\.1")
"""The folded names that pandas and R give to their row labels."""
COUNTER = re.compile(
    rf"{ROW_INDEX.pattern}|#|n[or]\.?|num(ber)?|idx|row|entry|name|obs"
    r"|(run|exp(eriment)?|sample|trial|test|row|entry|case|serial|record)(#|n[or]\.?|num(ber)?|index)?"
)
"""For folded names."""
IDENTIFIER = re.compile(r"(?i:^(uu)?id$|[\s_.-]id$)|[a-z]I[dD]$")
QUANTITY = re.compile(r"(?i)[(\[/%°]|temp|time|dose|conc|press|^(x\d*|t|ph|age|days?|hours?)$")
