"""Plots on paper: taken from the screen as plain shapes, and laid out afresh at any size."""
