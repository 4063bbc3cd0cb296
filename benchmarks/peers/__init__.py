"""What skillstream's worker is measured against. Each is run as `python -m benchmarks.peers.NAME`."""
