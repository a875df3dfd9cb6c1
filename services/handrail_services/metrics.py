"""What a process reports to Prometheus. No label holds a user's text, so their number stays bounded."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics, start_http_server

from handrail.errors import Unavailable
from handrail.rpc.address import join
from handrail_services.settings import Settings

disable_created_metrics()  # type: ignore[no-untyped-call]

CALL_SECONDS = Histogram(
    "handrail_call_seconds",
    "How long calls took, failed ones too. A stream counts once, when it ends.",
    ["method"],
    buckets=(0.0005, 0.002, 0.01, 0.05, 0.25, 1, 5, 30),
)
CALL_ERRORS = Counter("handrail_call_errors", "Calls that ended with an error.", ["method", "code"])
OPEN_CALLS = Gauge("handrail_open_calls", "Calls and streams in progress.")
JOBS = Gauge("handrail_jobs", "Jobs that have not ended, as the database has them.", ["status"])
OLDEST_QUEUED = Gauge("handrail_oldest_queued_seconds", "The age of the oldest queued job.")
DATABASE_UP = Gauge("handrail_database_up", "1 while the registry's database answers.")
FREE_BYTES = Gauge("handrail_free_bytes", "Free space for stored files.")
ATTEMPT_SECONDS = Histogram(
    "handrail_attempt_seconds",
    "How long this process's attempts at jobs took, by whether they ended the job or gave it back.",
    ["outcome"],
    buckets=(0.1, 1, 10, 60, 600, 3600),
)
SIMULATORS = Gauge("handrail_simulators", "Simulators attached to this gateway.")


def serve_metrics(settings: Settings) -> None:
    if settings.metrics_port is None:
        return
    certificate, key = map(str, files) if (files := settings.tls_files()) else (None, None)
    try:
        start_http_server(settings.metrics_port, settings.host, certfile=certificate, keyfile=key)
    except OSError as error:
        where = join(settings.host, settings.metrics_port)
        raise Unavailable(f"cannot serve metrics on {where}: {error.strerror}; choose another") from error
