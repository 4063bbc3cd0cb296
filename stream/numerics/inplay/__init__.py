"""The chances in a match that is under way, from its score and the belief from before it began."""
