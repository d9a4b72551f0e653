"""Fetching one file over HTTP."""

import sys
import time
from importlib import metadata
from pathlib import Path

import pooch
import requests

PAUSES_IN_SECONDS = (1, 4)
# Any other refusal would only be repeated.
_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}


def download(address: str, file: Path) -> None:
    """Try again after a fault that may pass. The last fault is raised, as a `requests.RequestException`."""
    # Some archives refuse the name that requests gives by default.
    headers = {"User-Agent": f"seqkern/{metadata.version('seqkern')}"}
    fetch = pooch.HTTPDownloader(progressbar=True, chunk_size=2**16, headers=headers)
    for pause in PAUSES_IN_SECONDS:
        try:
            return fetch(address, str(file), None)
        except requests.RequestException as error:
            if error.response is not None and error.response.status_code not in _PASSING_STATUSES:
                raise
            print(f"The download failed. Trying again in {pause} s.", file=sys.stderr)
            time.sleep(pause)
    fetch(address, str(file), None)
