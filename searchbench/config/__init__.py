"""What the user configures: the suite, its settings and the command-line options."""
