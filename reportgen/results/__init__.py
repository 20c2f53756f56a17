"""What a run found. These models are the schema of results.json."""
