"""The only code that talks to git. It reads, never writes, and never fetches."""
