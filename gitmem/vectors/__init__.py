"""Embeddings: which text gets a vector, who makes it, where it is kept, and what is near it."""
