"""Language models: one class for each API, and the rule that leads from a model's name to its server.

Requests are built here and not by an SDK, whose upgrade would change their bytes and invalidate cassettes.
"""
