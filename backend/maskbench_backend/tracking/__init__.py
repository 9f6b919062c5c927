"""Projects, their commits, series and findings."""
