"""The plots and tabs. Each draws the session's scene, and knows no other view."""
