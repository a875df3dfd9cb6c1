"""How a server or a worker is configured: by options, or by HANDRAIL_* variables of the same names."""

import os
from pathlib import Path

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

GATEWAY_VARIABLE = "HANDRAIL_GATEWAY_ADDRESS"
"""Workers read it too, and then lease simulators there instead of through the registry."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HANDRAIL_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int | None = Field(None, ge=0, le=65535)
    """0 takes any free port. By default each service has its own."""
    tls_cert: Path | None = None
    tls_key: Path | None = None
    allow_plaintext: bool = False
    """Listen beyond loopback without TLS, as behind a proxy that adds it."""

    database: SecretStr | None = None
    """A PostgreSQL URL. By default, SQLite in the home."""
    files: Path | None = None
    """The folder of traces and policies, which registries on one database must share."""
    redis: SecretStr | None = None
    """With it, jobs go to `handrail worker` processes instead of running in the server."""
    local_workers: int = Field(default_factory=lambda: min(os.cpu_count() or 1, 8), ge=1)
    lease_seconds: float = Field(20, gt=0)
    """How long a silent worker keeps its job."""
    idle_seconds: float = Field(300, ge=0)
    """How long a server that a command started waits for more work."""

    admin_token: SecretStr | None = Field(None, min_length=32)
    worker_token: SecretStr | None = Field(None, min_length=32)
    """Secrets that the registry accepts from its first start, for deployments with no shared home."""

    induction_address: str | None = None
    trainer_address: str | None = None
    gateway_address: str | None = None
    """Where a registry that runs alone forwards the other services' calls."""
