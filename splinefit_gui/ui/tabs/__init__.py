"""The views of a scene."""
