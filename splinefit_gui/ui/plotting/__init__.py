"""The flat plots that tabs are made of."""
