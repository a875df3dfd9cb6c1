"""The registry's methods: which operation answers each, and the ability that it needs."""

import asyncio
import getpass
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from handrail.home import Home
from handrail.refs import name_from
from handrail.rpc.address import Address
from handrail.v1 import access_pb2, artifacts_pb2, audit_pb2, jobs_pb2, operations_pb2, registry_pb2
from handrail_services.queues import JobQueue
from handrail_services.registry import (
    aliases,
    approval,
    artifacts,
    attempts,
    backups,
    catalogue,
    diagnosis,
    experts,
    jobs,
    lineage,
    log,
    publishing,
    revocation,
    tokens,
)
from handrail_services.registry.database import open_database
from handrail_services.registry.files import FileStore, checked_chunks, stage
from handrail_services.registry.predictions import Predictor
from handrail_services.registry.store import Store
from handrail_services.registry.transaction import Operation, Transaction
from handrail_services.serving.callers import SYSTEM, Ability, Caller
from handrail_services.serving.routes import Route
from handrail_services.serving.transfers import in_thread, received
from handrail_services.settings import Settings

SERVICES = [
    service
    for module in (registry_pb2, access_pb2, artifacts_pb2, jobs_pb2, audit_pb2, operations_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
]
_WATCH_POLL_SECONDS = {"running": 1, "queued": 3}
"""Only another registry's changes have to be polled for."""


class Registry:
    def __init__(self, settings: Settings, home: Home) -> None:
        url = (
            settings.database.get_secret_value()
            if settings.database
            else f"sqlite:///{home.path}/registry.db"
        )
        self.store = Store(open_database(url), FileStore(settings.files or home.path / "files"))
        self._settings = settings
        self._predictor = Predictor(self.store)
        with self.store.transaction(SYSTEM, write=True) as tx:
            self._home_token = _adopt_home_token(tx, home)
            for role, secret in (("admin", settings.admin_token), ("worker", settings.worker_token)):
                if secret is not None:
                    tokens.adopt(tx, secret.get_secret_value(), role, role, role)

    async def authenticate(self, secret: str) -> Caller:
        cache = self.store.cache
        caller: Caller | None = cache.get(secret)
        if caller is None:
            caller = cache[secret] = await self.store.read(SYSTEM, tokens.authenticate, secret)
        return caller

    def routes(self, queue: JobQueue, elsewhere: Mapping[str, Address]) -> Mapping[str, Route]:
        def read(ability: Ability, operation: Operation) -> Route:
            return Route(ability, lambda caller, request: self.store.read(caller, operation, request))

        def write(ability: Ability, operation: Operation, *more: Any) -> Route:
            return Route(ability, lambda caller, request: self.store.write(caller, operation, request, *more))

        def operate(handler: Callable[[Caller, Any], Any]) -> Route:
            return Route(Ability.ADMINISTER, handler, every_team=True)

        lease, certificate = self._settings.lease_seconds, self._settings.tls_cert
        return {
            "PushRules": Route(Ability.WRITE, self._push),
            "ImportRules": write(Ability.WRITE, publishing.import_),
            "ShareRules": write(Ability.ADMINISTER, publishing.share),
            "GetRules": read(Ability.READ, catalogue.get),
            "ListRules": read(Ability.READ, catalogue.list_page),
            "SignRules": write(Ability.REVIEW, approval.sign),
            "ReviewRules": write(Ability.WRITE, approval.review),
            "SetQuorum": write(Ability.REVIEW, approval.set_quorum),
            "RevokeRules": write(Ability.REVIEW, revocation.revoke_version),
            "MoveAlias": write(Ability.WRITE, aliases.move),
            "RollBackAlias": write(Ability.WRITE, aliases.roll_back),
            "GetAliasHistory": read(Ability.READ, aliases.history),
            "Predict": Route(Ability.PREDICT, self._predictor.predict),
            "PredictBatch": Route(Ability.PREDICT, self._predictor.predict_batch),
            "PredictStream": Route(Ability.PREDICT, self._predict_stream),
            "WhoAmI": read(Ability.IDENTIFY, tokens.who_am_i),
            "CreateToken": write(Ability.ADMINISTER, tokens.create),
            "RevokeToken": write(Ability.ADMINISTER, tokens.revoke),
            "ListTokens": read(Ability.ADMINISTER, tokens.list_all),
            "AddExpertKey": write(Ability.ADMINISTER, experts.add),
            "RetireExpertKey": write(Ability.ADMINISTER, experts.retire),
            "RevokeExpertKey": write(Ability.ADMINISTER, experts.revoke),
            "ListExpertKeys": read(Ability.READ, experts.list_all),
            "StoreTrace": Route(Ability.WRITE, partial(self._upload, artifacts.store_trace)),
            "StoreTeacher": Route(Ability.WRITE, partial(self._upload, artifacts.store_teacher)),
            "DeclarePolicy": write(Ability.WRITE, artifacts.declare_policy),
            "GetArtifact": read(Ability.READ, artifacts.get),
            "ListArtifacts": read(Ability.READ, artifacts.list_page),
            "Download": Route(Ability.DOWNLOAD, self._download),
            "SubmitJob": Route(Ability.WRITE, self._submit),
            "GetJob": read(Ability.READ, jobs.get),
            "ListJobs": read(Ability.READ, jobs.list_page),
            "WatchJob": Route(Ability.READ, self._watch),
            "CancelJob": write(Ability.WRITE, jobs.cancel),
            "ClaimJob": write(Ability.WORK, attempts.claim, lease),
            "ReportProgress": write(Ability.WORK, attempts.report, lease),
            "SaveCheckpoint": Route(
                Ability.WORK, partial(self._upload, partial(attempts.save_checkpoint, self.store.files))
            ),
            "LoadCheckpoint": Route(Ability.WORK, self._load_checkpoint),
            "ReleaseJob": write(Ability.WORK, attempts.release),
            "FinishJob": Route(Ability.WORK, partial(self._upload, attempts.finish)),
            "GetLineage": read(Ability.READ, lineage.get),
            "ReadLog": Route(Ability.READ, partial(log.read, self.store)),
            "Backup": operate(partial(backups.send, self.store)),
            "Restore": operate(self._restore),
            "Diagnose": operate(partial(diagnosis.diagnose, self.store, queue, elsewhere, certificate)),
        }

    async def _push(self, caller: Caller, request: registry_pb2.PushRulesRequest) -> Any:
        # Parsed ahead of the transaction, so that a long file does not hold up other writes.
        await asyncio.to_thread(publishing.parsed, request.source)
        return await self.store.write(caller, publishing.push, request)

    async def _submit(self, caller: Caller, request: jobs_pb2.SubmitJobRequest) -> Any:
        # Whoever can read the home's token can already run code as this server's user.
        may_import = caller.token == self._home_token and self._settings.redis is None
        return await self.store.write(caller, jobs.submit, request, may_import)

    async def _restore(self, caller: Caller, requests: AsyncIterator[Any]) -> Any:
        await self.store.read(caller, backups.require_empty)  # Before a long upload, as well as after.
        return await self._upload(backups.restore, caller, requests, limited=False)

    async def _upload(
        self, operation: Operation, caller: Caller, requests: AsyncIterator[Any], *, limited: bool = True
    ) -> Any:
        async with received(requests, self.store.files.incoming, limited=limited) as (first, paths):
            files = [await asyncio.to_thread(stage, path) for path in paths]
            return await self.store.write(caller, operation, first, files)

    async def _download(self, caller: Caller, request: artifacts_pb2.DownloadRequest) -> AsyncIterator[Any]:
        digest = await self.store.read(caller, artifacts.digest_to_download, request.id)
        async for data in in_thread(checked_chunks(self.store.files.path(digest), request.id)):
            yield artifacts_pb2.DownloadResponse(digest=digest, data=data)

    async def _load_checkpoint(
        self, caller: Caller, request: jobs_pb2.LoadCheckpointRequest
    ) -> AsyncIterator[Any]:
        if path := await self.store.read(caller, attempts.find_checkpoint, request, self.store.files):
            async for data in in_thread(checked_chunks(path, request.attempt.job)):
                yield jobs_pb2.LoadCheckpointResponse(data=data)
            await self.store.write(caller, attempts.record_resumption, request, path.name)

    async def _predict_stream(self, caller: Caller, requests: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for each in requests:
            response = await self._predictor.predict(await self.authenticate(caller.secret), each.request)
            yield registry_pb2.PredictStreamResponse(response=response)

    async def _watch(self, caller: Caller, request: jobs_pb2.WatchJobRequest) -> AsyncIterator[Any]:
        sent = None
        while sent is None or sent.status in jobs.ACTIVE:
            changed = self.store.next_change(request.id)
            job = (await self.store.read(await self.authenticate(caller.secret), jobs.get, request)).job
            if job != sent:
                sent = job
                yield jobs_pb2.WatchJobResponse(job=job)
            else:
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), _WATCH_POLL_SECONDS[job.status])


def _adopt_home_token(tx: Transaction, home: Home) -> str:
    """The name of the token in the home, which is made anew if it is missing or was revoked."""
    try:
        person = name_from(getpass.getuser()).lower()
    except OSError:
        person = "owner"  # A container's user may have no name.
    while True:
        secret = home.token() if home.token_file.exists() else ""
        if secret and (name := tokens.adopt(tx, secret, "home", person, "admin")):
            return name
        home.token_file.touch(mode=0o600)
        home.token_file.write_text(tokens.new_secret())
