import json
import os
import subprocess
import sys

import pytest

TOKEN, CONFIGURED = "hr_" + "A1-_" * 11, "0123456789abcdef" * 2
SCRIPT = """
import logging, sys
from handrail_services.logs import start_logging
start_logging(form=sys.argv[1])
said = sys.argv[2]
logging.getLogger("library").error("%s", said, exc_info=OSError(said), extra={"detail": said})
"""


@pytest.mark.parametrize("form", ["json", "text"])
def test_secrets_that_a_library_quotes_are_taken_out(form):
    quoted = "at redis://:hunter2@cache:6379 or postgresql://me:hun@ter2@db/x password=hunter2"
    quoted += f" {TOKEN} {CONFIGURED}"
    variables = os.environ | {"HANDRAIL_ADMIN_TOKEN": CONFIGURED}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, form, quoted], env=variables, capture_output=True, text=True
    )
    said = json.loads(done.stderr)["message"] if form == "json" else done.stderr
    assert "at redis://***@cache:6379 or postgresql://***@db/x password=*** *** ***" in said
    assert not any(secret in done.stderr for secret in ("ter2", TOKEN, CONFIGURED))
