"""Look-up tables and predictions."""
