"""Sending one request: connections, proxies, certificates, size limits and timing."""
