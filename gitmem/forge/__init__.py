"""Forges such as GitHub and GitLab, and the discussions that are fetched from them."""
