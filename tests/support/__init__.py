"""Helpers for the tests and benchmarks that run the real binary."""
