"""Reading SSH keys and signing with them. A private key never leaves this machine."""

import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import asyncssh

from handrail.errors import InvalidInput
from handrail.trust import NAMESPACE, PublicKey, Statement

_LEAST_RSA_BITS = 2048


def public_key(text: str) -> PublicKey:
    """Parse a public key. A private one is refused, so that it cannot be sent by mistake."""
    if "PRIVATE KEY" in text or text.startswith("PuTTY-User-Key-File"):
        raise InvalidInput("this is a private key, which must stay with its owner: give the .pub file")
    if len(set(re.findall(r"(?<!\S)AAAA(?:B3Nza|C3Nza|E2Vj|GnNr|InNr)\S+", text))) > 1:
        raise InvalidInput("this holds several keys: give each one's own .pub file")
    try:
        key = asyncssh.import_public_key(text.strip().encode())
    except (asyncssh.KeyImportError, ValueError) as error:
        raise InvalidInput("this is not an SSH public key: give a .pub file from ssh-keygen") from error
    algorithm = key.get_algorithm()
    details: Any = key.pyca_key
    if algorithm == "ssh-dss" or (algorithm == "ssh-rsa" and details.key_size < _LEAST_RSA_BITS):
        raise InvalidInput(f"this {algorithm} key is too weak: make one with `ssh-keygen -t ed25519`")
    return PublicKey(key.public_data)


def sign(statement: Statement, key: Path, passphrase: Callable[[], str] | None = None) -> str:
    """Sign with a private key file or, given a public key file, through the agent that holds its key."""
    data = key.read_bytes()
    if b"PRIVATE KEY" not in data:
        return _sign_with_openssh(statement, key)
    try:
        private = asyncssh.import_private_key(data)
    except asyncssh.KeyImportError as error:
        if "passphrase" not in str(error).lower():
            raise InvalidInput(f"{key} is not an SSH private key: {error}") from error
        if passphrase is None:
            return _sign_with_openssh(statement, key)
        if not (typed := passphrase()):
            raise InvalidInput(
                f"{key} needs its passphrase: type it, or give the .pub file of your agent's key"
            ) from error
        try:
            private = asyncssh.import_private_key(data, typed)
        except (asyncssh.KeyImportError, asyncssh.KeyEncryptionError) as wrong:
            raise InvalidInput(f"the passphrase for {key} is wrong") from wrong
    if private.get_algorithm().startswith("sk-"):
        return _sign_with_openssh(statement, key)
    return asyncssh.create_sshsig(private, statement.to_bytes(), namespace=NAMESPACE).decode()


def _sign_with_openssh(statement: Statement, key: Path) -> str:
    """OpenSSH knows how to reach agents, hardware keys and SSH_ASKPASS."""
    command = ["ssh-keygen", "-Y", "sign", "-n", NAMESPACE, "-f", str(key.absolute())]
    try:
        signed = subprocess.run(command, input=statement.to_bytes(), capture_output=True, check=False)
    except FileNotFoundError as error:
        raise InvalidInput(f"signing with {key} needs ssh-keygen: install OpenSSH's client") from error
    if signed.returncode:
        said = " ".join(signed.stderr.decode(errors="replace").split())
        raise InvalidInput(
            f"could not sign with {key} ({said}): give the private key, or add it to your agent with ssh-add"
        )
    return signed.stdout.decode()


def generate(path: Path) -> str:
    """Write a new Ed25519 private key, and return its public key."""
    key = asyncssh.generate_private_key("ssh-ed25519")
    path.touch(mode=0o600)
    path.write_bytes(key.export_private_key())
    return key.export_public_key().decode()
