"""Questions as people type them, and their answers as the window, the terminal and a record show them."""
