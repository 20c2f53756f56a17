from types import SimpleNamespace
from typing import Any

import numpy as np


class RankGauge:
    def __init__(self, errors: Any) -> None:
        self.errors, self.levels = errors.z, errors.levels
        self.shares = errors.shares_below(errors.levels)

    def local_spread(self, regions: Any) -> Any:
        return SimpleNamespace(gap=regions.means(np.abs(self.errors)), gap_variance=1.0)
