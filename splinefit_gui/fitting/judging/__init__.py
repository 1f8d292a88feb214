"""What is made of a fitted model: its errors, its bands and its findings."""
