"""Work over whole histories: backtests, tuning, smoothing and simulation. No I/O."""
