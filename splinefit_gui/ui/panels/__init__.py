"""The side panels: data, method, result and runs."""
