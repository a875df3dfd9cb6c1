"""Logs on standard error: lines for a terminal, and one JSON object a line for anything else."""

import json
import logging
import os
import re
import sys
from datetime import UTC, datetime

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}
_TOKEN_OR_PASSWORD = (
    r"hr_[\w-]{40,}|(?<=Bearer )[^\s'\"]{20,}|(?<=://)[^\s/@]*:[^\s/]+(?=@)|(?<=password=)\S+"
)


class _Formatter(logging.Formatter):
    """Libraries' errors may quote a URL or a call's metadata, so secrets are taken out of every line."""

    def __init__(self, as_json: bool) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")
        tokens = [value for name, value in os.environ.items() if re.fullmatch(r"HANDRAIL_\w*TOKEN", name)]
        self._secrets = re.compile("|".join([*map(re.escape, filter(None, tokens)), _TOKEN_OR_PASSWORD]))
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        if not self._as_json:
            return self._secrets.sub("***", super().format(record))
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        } | {name: value for name, value in vars(record).items() if name not in _STANDARD}
        if record.exc_info:
            fields["traceback"] = self.formatException(record.exc_info)
        return json.dumps(
            {
                name: value if isinstance(value, int | float) else self._secrets.sub("***", str(value))
                for name, value in fields.items()
            }
        )


def start_logging(level: str = "info", form: str | None = None) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(form == "json" if form else not sys.stderr.isatty()))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("handrail_services").setLevel(level.upper())
