"""How a server or a worker is configured: by options, or by HANDRAIL_* variables of the same names."""

import os
from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from handrail.errors import InvalidInput
from handrail.rpc.address import is_loopback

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
    web_port: int | None = Field(None, ge=0, le=65535)
    """Where `up` serves the workbench."""
    public_hosts: str = ""
    """The host names, with commas between, that the workbench answers to besides loopback and `host`."""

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

    calls_per_second: float = Field(2_000, gt=0)
    predictions_per_second: float = Field(20_000, gt=0)
    """For each token. A batch or a stream is one call."""

    metrics_port: int | None = Field(None, ge=1, le=65535)
    log_format: Literal["text", "json"] | None = None
    """By default, text on a terminal and JSON elsewhere."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    admin_token: SecretStr | None = Field(None, min_length=32)
    worker_token: SecretStr | None = Field(None, min_length=32)
    """Secrets that the registry accepts from its first start, for deployments with no shared home."""

    induction_address: str | None = None
    trainer_address: str | None = None
    gateway_address: str | None = None
    """Where a registry that runs alone forwards the other services' calls."""

    def tls_files(self) -> tuple[Path, Path] | None:
        """The certificate and key to listen with, or None where plain text is safe or was asked for."""
        if self.tls_cert and self.tls_key:
            return self.tls_cert, self.tls_key
        if self.tls_cert or self.tls_key:
            raise InvalidInput("TLS needs both --tls-cert and --tls-key")
        if not is_loopback(self.host) and not self.allow_plaintext:
            raise InvalidInput(
                f"listening on {self.host} without TLS would expose tokens: give --tls-cert and --tls-key, "
                "or --allow-plaintext behind a proxy that adds TLS"
            )
        return None
