"""A program printed in each language."""
