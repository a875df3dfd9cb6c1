"""The server that a command starts for a home that has none. Its one argument is the home."""

import sys

from handrail.errors import HandrailError
from handrail.home import Home
from handrail.validation import validated
from handrail_services.logs import start_logging
from handrail_services.server import serve_in_background
from handrail_services.settings import Settings

if __name__ == "__main__":
    start_logging("warning")
    try:
        serve_in_background(Home(sys.argv[1]), validated(Settings, {}))
    except HandrailError as error:
        sys.exit(str(error))
