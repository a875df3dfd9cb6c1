"""The address of the editor."""

from handrail_web.editor.bench import Bench
from handrail_web.frame import Asked, page
from handrail_web.origins import origins_of
from handrail_web.sessions import Visitor


@page("/edit/{ref:path}", "Rules", wide=True)
async def edit(visitor: Visitor, asked: Asked) -> None:
    version = await visitor.ask(lambda client: client.rules.get(asked["ref"]))
    origins = await visitor.ask(lambda client: origins_of(client, version))
    Bench(visitor, version, origins, origins.trace(asked.get("trace")))
