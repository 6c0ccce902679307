"""The transport through which every call goes: cassette, spend cap, rate limit, retries, network."""
