"""What goes in and what comes out. Nothing here does I/O or arithmetic."""
