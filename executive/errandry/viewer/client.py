"""Sending an order to a served run."""

import json
from collections.abc import Mapping
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit

from errandry.errors import InputError

ADDRESS = "127.0.0.1"
HOSTS = (ADDRESS, "localhost")
_SECONDS = 30


def send_order(url: str, message: Mapping[str, Any]) -> dict[str, Any]:
    """Give the order as the run has accepted it, or raise `InputError` with why it is refused."""
    try:
        parts = urlsplit(url.strip())
        if parts.scheme != "http" or parts.hostname not in HOSTS or "token=" not in parts.query:
            raise ValueError
        connection = HTTPConnection(ADDRESS, parts.port, _SECONDS)
    except ValueError:
        raise InputError(f"the URL must be what run --serve printed: http://{ADDRESS}:PORT/?token=...") from None
    try:
        with closing(connection):
            connection.request("POST", f"/orders?{parts.query}", json.dumps(message).encode())
            reply = connection.getresponse()
            text = reply.read().decode()
        if reply.status == HTTPStatus.OK:
            return dict(json.loads(text))
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(f"no served run answers on port {parts.port}: {getattr(error, 'strerror', error)}") from None
    raise InputError("the token is not this run's" if reply.status == HTTPStatus.FORBIDDEN else text)
