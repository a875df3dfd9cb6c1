"""`handrail experts` and `handrail tokens`."""

from pathlib import Path
from typing import Annotated

import typer

from handrail.refs import DEFAULT_TEAM, EVERY_TEAM, roles_in_words
from handrail_cli.framework import Reason, Result, Team, command, connect, group
from handrail_cli.rules.approval import affected
from handrail_cli.terminal import note, table, when

experts = group("The people whose signatures count, and their SSH keys.")
tokens = group("Who may call, and with which roles.")
Key = Annotated[str, typer.Argument(metavar="WHO_OR_FINGERPRINT")]


@command(experts)
def add(who: str, key: Annotated[Path, typer.Argument(metavar="KEY.pub")], team: Team = None) -> Result:
    """Let a person sign a team's rules with this key."""
    added = connect().experts.add(who, key.read_text("utf-8-sig", errors="replace"), team=team)
    return Result(added, [f"{added.person} can sign for team {added.team} with {added.fingerprint}."])


@command(experts, "list")
def list_experts() -> Result:
    """List experts' keys."""
    keys = connect().experts.list()
    rows = ((key.team, key.person, key.status, key.fingerprint, when(key.created_at)) for key in keys)
    return Result(keys, table(("team", "person", "status", "key", "added"), rows, "No experts yet."))


@command(experts)
def retire(key: Key, team: Team = None) -> Result:
    """Stop a key from signing. What it has signed stays approved."""
    retired = connect().experts.retire(key, team=team)
    lines = [
        f"{each.person}'s key {each.fingerprint} is {each.status} in team {each.team}."
        for each in retired["keys"]
    ]
    return Result(retired, lines + retired.warnings)


@command(experts, "revoke")
def revoke_key(key: Key, reason: Reason) -> Result:
    """Void a key's signatures, stop the jobs that rested on them, and list what is affected."""
    revoked = connect().experts.revoke(key, reason)
    heading = f"Revoked {revoked['keys'][0].fingerprint}. This affects:"
    return Result(revoked, [heading, *affected(revoked.impact), *revoked.warnings])


@command(tokens)
def create(
    name: str,
    role: Annotated[
        list[str],
        typer.Option(help="reader, author, expert, admin, worker or simulator. TEAM:ROLE may be repeated."),
    ],
    team: Annotated[str | None, typer.Option(help="The team of a bare role; '*' is every team.")] = None,
    person: Annotated[str | None, typer.Option(help="Who acts with it. By default, its name.")] = None,
) -> Result:
    """Make a token. Its secret is printed once, and only its hash is stored."""
    roles = {}
    for each in role:
        where, _, what = each.rpartition(":")
        roles[where or team or (EVERY_TEAM if what.lower() == "worker" else DEFAULT_TEAM)] = what.lower()
    created = connect().tokens.create(name, roles, person=person)
    given = roles_in_words(created.roles)
    note(f"{created.name} is {given}. Set HANDRAIL_TOKEN to this, which is not shown again:")
    return Result(created, [created.token])


@command(tokens, "list")
def list_tokens() -> Result:
    """List the tokens of the teams that you administer."""
    found = connect().tokens.list()
    rows = (
        (each.name, each.person, roles_in_words(each.roles), when(each.created_at), when(each.revoked_at))
        for each in found
    )
    return Result(found, table(("name", "person", "roles", "made", "revoked"), rows, "No tokens."))


@command(tokens, "revoke")
def revoke_token(name: str) -> Result:
    """Refuse a token from now on."""
    return Result(connect().tokens.revoke(name), [f"Revoked the token {name}."])


@command(tokens)
def whoami() -> Result:
    """Show the token in use."""
    token = connect().tokens.whoami()
    return Result(token, [f"{token.person}, with the token {token.name}: {roles_in_words(token.roles)}."])
