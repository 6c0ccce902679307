"""The demo's model and judge, which run in this process and are not language models."""
