"""Starting, finding and securing servers."""

import socket

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from harness import CIRCLE_RULES, Site, eventually, free_port


def test_a_second_server_says_that_the_port_is_taken(site, tmp_path):
    site.up(port=(port := free_port()))
    assert "taken" in site.refusal("up", "--port", port)
    with Site(tmp_path / "other") as other:
        assert "the port is taken" in other.refusal("up", "--port", port)


def test_listening_beyond_loopback_needs_tls(site):
    assert "without TLS" in site.refusal("up", "--host", "0.0.0.0", "--port", 0)


def test_up_takes_over_from_a_background_server_and_clients_follow(site):
    client = site.client()
    client.rules.push("circle", CIRCLE_RULES)
    server = site.up()
    assert site.home.server().pid == server.pid
    assert client.rules.get("circle@1").version == 1
    with grpc.insecure_channel(server.address) as channel:
        health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert health.status == health.SERVING
    assert site.json("down")["stopped"] and server.wait(30) == 0


def test_a_background_server_exits_when_idle(site):
    assert site.json("rules", "list", variables={"HANDRAIL_IDLE_SECONDS": "1"}) == []
    eventually(lambda: site.home.server() is None)


def test_the_homes_token_goes_only_to_its_live_server(site, tmp_path):
    server = site.up(port=(port := free_port()))
    client = site.client()
    assert client.rules.list() == []
    assert site.json("rules", "list", variables={"HANDRAIL_ADDRESS": f"localhost:{port}"}) == []
    server.kill()
    server.wait()
    with socket.create_server(("127.0.0.1", port)) as stranger:
        stranger.setblocking(False)
        assert "no token" in site.refusal("rules", "list", variables={"HANDRAIL_ADDRESS": server.address})
        assert client.rules.list() == []
        with pytest.raises(BlockingIOError):
            stranger.accept()
