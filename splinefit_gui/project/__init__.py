"""The user's document, free of Qt: data, exclusions, settings and runs; examples; saving."""
