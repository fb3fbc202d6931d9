"""Questions about past runs: queries, statistics and the digest."""
