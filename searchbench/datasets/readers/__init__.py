"""Readers that turn CSV, JSON, xlsx and Parquet files into tables."""
