"""Users' own agents, in any language: a loopback gateway records their calls and answers."""
