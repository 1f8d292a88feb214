"""What every method builds on: settings, samples and steps."""
