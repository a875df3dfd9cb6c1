"""The entry point: the tree of commands, and the one place where errors become a line and a status."""

import json
import os
import sys
from typing import Annotated, NoReturn

import typer

import handrail
from handrail.errors import HandrailError
from handrail_cli import (
    access,
    audit,
    demo,
    distillation,
    experiments,
    induction,
    jobs,
    operations,
    policies,
    rules,
    serving,
    simulators,
    training,
)
from handrail_cli.framework import group
from handrail_cli.terminal import note

app = group("Carry what one agent has learned into the next, as rules that people read, edit and sign.")
for commands in (
    demo.app,
    induction.app,
    distillation.app,
    training.app,
    experiments.app,
    audit.app,
    serving.app,
    operations.app,
):
    app.add_typer(commands)
for name, commands in {
    "rules": rules.app,
    "runs": jobs.app,
    "policies": policies.app,
    "traces": induction.traces,
    "simulators": simulators.app,
    "experts": access.experts,
    "tokens": access.tokens,
    "audit": audit.audit,
}.items():
    app.add_typer(commands, name=name)


@app.callback(invoke_without_command=True)
def _options(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    if version:
        print(handrail.__version__)
        raise typer.Exit


def _fail(kind: str, message: str, status: int = 1) -> NoReturn:
    message = " ".join(message.split())
    note(f"error: {message}")
    if "--json" in sys.argv:
        print(json.dumps({"error": message, "kind": kind}))
    sys.exit(status)


def main() -> None:
    # gRPC's own log lines would come before the one line that says what went wrong.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    try:
        sys.exit(app(prog_name="handrail", standalone_mode=False))
    except HandrailError as error:
        _fail(type(error).__name__, str(error))
    except OSError as error:
        _fail("InvalidInput", f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except UnicodeEncodeError as error:
        _fail("InvalidInput", f"{error.object[:80]!a} is not valid text")
    except typer.TyperException as error:
        if type(error).__name__ == "NoArgsIsHelpError":
            print(error.format_message())
            sys.exit(2)
        _fail("Usage", f"{error.format_message()} (see --help)", 2)
