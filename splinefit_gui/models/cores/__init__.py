"""The kinds of fitted function."""
