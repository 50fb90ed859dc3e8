"""Keep the stores in step with the repository."""
