"""Models as data: configuration, presets, and the arrays that they turn matches into."""
