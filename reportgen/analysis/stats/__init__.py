"""Statistics that know nothing of verdicts."""
