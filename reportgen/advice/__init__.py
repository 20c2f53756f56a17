"""What to do: changes that were tried, and the next experiments."""
