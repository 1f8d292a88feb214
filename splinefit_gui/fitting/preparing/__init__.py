"""What happens to the rows before any method sees them."""
