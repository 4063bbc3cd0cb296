import os
from types import SimpleNamespace

import pytest
import trustme
from cryptography.hazmat.primitives import serialization


def _pkcs8(certificate, encryption):
    key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    return key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption)


@pytest.fixture(scope="session")
def pki(tmp_path_factory):
    """Paths of PEM files: an authority, a server and a client that it vouches for, and a stranger."""
    authority = trustme.CA()
    server, client = authority.issue_cert("127.0.0.1"), authority.issue_cert("client.test")
    plain = serialization.NoEncryption()
    contents = {
        "authority": authority.cert_pem.bytes(),
        "stranger": trustme.CA().cert_pem.bytes(),
        "server": _pkcs8(server, plain) + server.cert_chain_pems[0].bytes(),
        "client": client.cert_chain_pems[0].bytes(),
        "client_key": _pkcs8(client, plain),
        "locked_key": _pkcs8(client, serialization.BestAvailableEncryption(b"key-secret")),
    }
    directory = tmp_path_factory.mktemp("pki")
    for name, content in contents.items():
        (directory / name).write_bytes(content)
    return SimpleNamespace(**{name: os.fspath(directory / name) for name in contents})


@pytest.fixture
def variables(monkeypatch):
    """`variables("KAFKA", USERNAME="x")` sets SKILLSTREAM_KAFKA_USERNAME."""

    def set_all(server, **values):
        for name, value in values.items():
            monkeypatch.setenv(f"SKILLSTREAM_{server}_{name}", str(value))

    return set_all


@pytest.fixture
def redis_tls(pki):
    """Makes a Redis server that is not yet started speak only TLS."""

    def secure(server, client_certificates=False):
        server.settings |= {
            "port": 0,
            "tls-port": server.port,
            "tls-cert-file": pki.server,
            "tls-key-file": pki.server,
            "tls-ca-cert-file": pki.authority,
            "tls-auth-clients": "yes" if client_certificates else "no",
        }
        return server

    return secure
