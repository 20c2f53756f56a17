"""What `check` and `init` infer about a table that comes without a config."""
