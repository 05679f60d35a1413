"""Reports on scores: trends, cost against quality, agreement, calibration and the true pass rate."""
