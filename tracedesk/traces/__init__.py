"""Taking traces in and reading them back."""
