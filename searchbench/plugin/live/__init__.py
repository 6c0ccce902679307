"""What only a live session needs: concurrent cases, xdist workers, signals and timeouts."""
