"""What the live viewer's server refuses."""

import socket
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

import errandry
from errandry.records.narrator import Narrator
from errandry.viewer.server import serving


@pytest.fixture
def execution(mission):
    return errandry.Execution(mission("tree: {repeat: {times: 2000, do: work}}"))


def ask(url, method, path, **headers):
    parts = urlsplit(url)
    connection = HTTPConnection(parts.hostname, parts.port, timeout=5)
    try:
        connection.request(method, path.replace("TOKEN", parts.query), headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


def test_only_well_formed_requests_with_the_token_are_heard(execution, capfd):
    with serving(execution, Narrator(execution)) as url:
        assert urlsplit(url).hostname == "127.0.0.1"
        for method, route in (("GET", "/"), ("GET", "/journal"), ("POST", "/stop")):
            for query in ("", "token=wrong", "token=%C3%A9"):
                assert ask(url, method, f"{route}?since=0&{query}") == 403
        assert ask(url, "POST", "/stop?TOKEN", Host="elsewhere.example") == 403
        assert ask(url, "POST", "/stop?TOKEN", **{"Content-Length": "1000000000"}) == 413
        assert ask(url, "POST", "/stop?TOKEN&" + "x" * 5000) == 414
        assert ask(url, "GET", "/stop?TOKEN") == 404
        assert ask(url, "GET", "/journal?TOKEN&since=-1") == 400
        assert ask(url, "POST", "/break?TOKEN&node=9.9") == 404
        assert execution.stop_reason is None
        assert not execution.breakpoints
        assert ask(url, "POST", "/stop?TOKEN") == 200
        assert execution.run().status == "stopped"
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_stalled_and_closed_browsers_hold_up_neither_the_run_nor_its_end(execution, capfd):
    with socket.socket() as silent, serving(execution, Narrator(execution)) as url:
        silent.connect(("127.0.0.1", urlsplit(url).port))
        assert execution.run().success
        assert ask(url, "GET", "/journal?TOKEN&since=0") == 200
        ended = time.monotonic()
    assert time.monotonic() - ended < 3
    assert capfd.readouterr() == ("", "")


def test_a_port_in_use_is_bad_input(execution):
    narrator = Narrator(execution)
    with serving(execution, narrator) as url, pytest.raises(errandry.InputError, match="cannot listen on port"):
        serving(execution, narrator, urlsplit(url).port).__enter__()
