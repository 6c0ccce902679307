"""The one seam to the world: cassette, then spend, then pacing and retries, then the network."""
