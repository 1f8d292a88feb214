"""What a fit has to say, as data, and its rendering as text and JSON."""
