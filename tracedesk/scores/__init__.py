"""Score configs and scores."""
