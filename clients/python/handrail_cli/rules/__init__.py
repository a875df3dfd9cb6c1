"""`handrail rules`."""

from handrail_cli import distillation
from handrail_cli.framework import group
from handrail_cli.rules import adapting, aliases, approval, exchange, review, suggesting, versions

app = group("Rule versions: push, review, sign, use and withdraw them.")
for part in (versions, review, adapting, suggesting, approval, aliases, exchange):
    app.add_typer(part.app)
app.add_typer(distillation.rules)
