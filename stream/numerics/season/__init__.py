"""The loops of season simulation."""
