"""The HTTP API, the event stream, the dashboard and the demo."""
