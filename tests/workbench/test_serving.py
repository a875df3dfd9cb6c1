"""How the workbench is started, and whom it answers."""

import http.client
import socket
import ssl
import subprocess
from urllib.parse import urlencode, urlsplit

import pytest

from harness import eventually, free_port, listening, program

SOCKET = "/_nicegui_ws/socket.io/?EIO=4&transport=websocket"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def ask(url, path, headers=(), form=None, context=None):
    place = urlsplit(url).netloc
    link = (
        http.client.HTTPSConnection(place, context=context) if context else http.client.HTTPConnection(place)
    )
    kind = {} if form is None else {"Content-Type": "application/x-www-form-urlencoded"}
    link.request("POST" if kind else "GET", path, urlencode(form or {}) or None, kind | dict(headers))
    answer = link.getresponse()
    answer.text = answer.read().decode()
    link.close()
    return answer


def session(answer):
    return {"Cookie": answer.getheader("set-cookie").partition(";")[0]}


@pytest.fixture
def signed_in(served):
    return session(ask(served.url, served.announced["sign_in"].removeprefix(served.url)))


def test_the_link_signs_in_with_a_cookie_that_scripts_and_other_sites_cannot_use(served):
    link = served.announced["sign_in"].removeprefix(served.url)
    assert urlsplit(served.url).hostname == "127.0.0.1"
    answer = ask(served.url, link)
    cookie = answer.getheader("set-cookie")
    assert "httponly" in cookie.lower() and "samesite=lax" in cookie.lower()
    assert served.home.token() not in link + cookie
    page = ask(served.url, "/", session(answer))
    assert page.status == 200 and "frame-ancestors 'none'" in page.getheader("content-security-policy")
    assert ask(served.url, "/nowhere", session(answer)).status == 404
    stale = ask(served.url, link + "x")
    assert (stale.status, stale.getheader("set-cookie")) == (401, None)


def test_a_page_needs_a_session_and_is_returned_to_after_signing_in(served):
    own = {"Origin": served.url}
    asked = ask(served.url, "/runs?search=a").getheader("location")
    token = {"token": served.admin.tokens.create("returns", {"*": "reader"}).token}
    assert ask(served.url, asked, own, token).getheader("location") == "/runs?search=a"
    assert ask(served.url, "/sign-in?next=//other.test", own, token).getheader("location") == "/"
    assert ask(served.url, "/sign-in", own, {"token": "wrong"}).status == 401
    worker = served.admin.tokens.create("works", {"*": "worker"}).token
    assert "for a worker" in ask(served.url, "/sign-in", own, {"token": worker}).text
    assert ask(served.url, "/health").text == "ok"


def test_signing_out_ends_the_session_on_the_server(served, signed_in):
    assert ask(served.url, "/sign-out", signed_in | {"Origin": served.url}, {}).status == 303
    assert ask(served.url, "/", signed_in).status == 303


def test_host_and_origin_are_checked_on_requests_and_sockets(served, signed_in):
    own, other = {"Origin": served.url}, {"Origin": "http://127.0.0.1:1"}
    renamed = {"Host": "other.test", "Origin": "http://other.test"}
    assert ask(served.url, "/", signed_in | renamed).status == 421
    assert ask(served.url, "/sign-out", signed_in | other, {}).status == 403
    assert ask(served.url, "/sign-out", signed_in, {}).status == 403
    assert ask(served.url, SOCKET.replace("websocket", "polling"), signed_in | other).status == 403
    for headers in (signed_in | other, signed_in | renamed, signed_in, own):
        assert ask(served.url, SOCKET, UPGRADE | headers).status == 403
    assert ask(served.url, SOCKET, UPGRADE | signed_in | own).status == 101


def test_it_runs_alone_with_tls_under_a_public_name(served):
    cert, key = served.folder / "cert.pem", served.folder / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run([program("openssl"), *request.split(), *names], check=True, capture_output=True)
    variables = {
        "HANDRAIL_ADDRESS": served.announced["address"],
        "HANDRAIL_HOME": str(served.folder / "elsewhere"),
        "HANDRAIL_PUBLIC_HOSTS": "rules.test",
    }
    alone = served.start(
        "serve", "workbench", "--port", 0, "--tls-cert", cert, "--tls-key", key, variables=variables
    )
    url, context = alone.address.replace("rules.test", "127.0.0.1"), ssl.create_default_context(cafile=cert)
    public = {"Host": "rules.test", "Origin": "https://rules.test"}
    token = served.admin.tokens.create("remote", {"default": "reader"}, person="remy").token
    answer = ask(url, "/sign-in", public, {"token": token}, context)
    assert "; secure" in answer.getheader("set-cookie").lower()
    assert "remy" in ask(url, "/", public | session(answer), context=context).text
    assert ask(url, "/sign-in?key=", context=context).status == 401
    alone.terminate()
    assert alone.wait() == 0


def test_plain_text_beyond_loopback_and_a_taken_port_are_refused(site):
    assert "without TLS" in site.refusal("serve", "workbench", "--host", "0.0.0.0", "--port", 0)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        line = site.refusal("up", "--port", 0, "--web-port", taken.getsockname()[1])
    assert "the port is taken" in line and "--web-port" in line


def test_it_ends_with_a_server_that_is_killed(site):
    server = site.up("--web-port", port := free_port())
    assert ask(server.announced["workbench"], "/health").text == "ok"
    server.kill()
    eventually(lambda: not listening(port))
