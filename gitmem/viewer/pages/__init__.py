"""A module for each route. Each gathers what its template shows."""
