"""Plumbing that every layer shares: errors, language, threads, compiled kernels and files."""
