"""Surfaces in 3-D, and the OpenGL behind them."""
