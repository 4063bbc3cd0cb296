"""Certificates for TLS and mutual TLS, named by the same variables for Kafka and for Redis."""

import os
import ssl
from dataclasses import dataclass
from typing import Self

from stream.events.errors import ConfigError
from stream.service.connections.errors import explain
from stream.service.secrets import read_secret


@dataclass(frozen=True, repr=False)
class Certificates:
    variables: str
    """What the variables' names start with."""
    authority: str | None
    certificate: str | None
    key: str | None
    key_password: str | None

    @classmethod
    def from_environment(cls, variables: str) -> Self:
        authority, certificate, key = (
            os.environ.get(f"{variables}_{kind}_FILE") or None for kind in ("CA", "CERT", "KEY")
        )
        if key and not certificate:
            raise ConfigError(f"{variables}_KEY_FILE needs {variables}_CERT_FILE")
        return cls(variables, authority, certificate, key, read_secret(f"{variables}_KEY_PASSWORD"))

    @property
    def given(self) -> bool:
        return bool(self.authority or self.certificate)

    def context(self) -> ssl.SSLContext:
        """Always verifies the server's certificate and host name."""
        try:
            context = ssl.create_default_context(cafile=self.authority)
        except OSError as error:
            raise ConfigError(f"cannot load {self.variables}_CA_FILE as PEM: {explain(error)}") from None
        if self.certificate:
            try:
                # Given no password at all, OpenSSL would prompt for one.
                context.load_cert_chain(self.certificate, self.key, self.key_password or "")
            except OSError as error:
                names = f"{self.variables}_CERT_FILE with its _KEY_FILE and _KEY_PASSWORD"
                raise ConfigError(f"cannot load {names}: {explain(error)}") from None
        return context
