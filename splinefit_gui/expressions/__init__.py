"""Formulas as users type them."""
