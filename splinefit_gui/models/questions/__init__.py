"""What can be asked of any model."""
