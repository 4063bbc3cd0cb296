"""A season in fast time, with the dashboard."""
