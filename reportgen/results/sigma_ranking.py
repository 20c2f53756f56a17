"""Whether larger error bars mark the larger errors."""

from reportgen.results.base import Part


class SigmaRankingPart(Part):
    pass
