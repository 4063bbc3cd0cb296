"""Delivers alerts to webhooks: signed, in order, and at least once."""

from stream.service.webhooks.agents import add_webhook_agents

__all__ = ["add_webhook_agents"]
