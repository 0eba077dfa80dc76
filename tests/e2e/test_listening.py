"""The ports of `run`: who gets an answer, and to what."""

import contextlib
import http.client
import re
import socket
import subprocess
import sys

from harness.controller import signature
from harness.namespace import namespace
from harness.process import Child, free_port

PUSH = b'{"ref": "refs/heads/main"}'


def test_the_page_and_the_metrics_answer_only_to_known_names(start, offsetctl):
    offsetctl.config["allowHosts"] = ["*.Ops.example"]
    controller = start()

    def statuses(host, *paths):
        return {controller.request(path, headers={"Host": host})[0] for path in paths}

    private = "/", "/page/state", "/metrics"
    for host in (
        "10.1.2.3:9464",
        "[fd00::1]:9464",
        "localhost:9464",
        "offsetctl",
        "offsetctl.offsetctl:9464",
        "offsetctl.monitoring.svc:9464",
        "offsetctl.monitoring.svc.cluster.local.:9464",
        "Offsets.ops.example",
    ):
        assert statuses(host, *private) == {200}, host
    for host in ("other.example:9464", "127.0.0.1.other.example", "a.svc.other.example."):
        assert statuses(host, *private) == {403}, host
        assert statuses(host, "/healthz") == {200}
        assert controller.request("/webhook", PUSH, {"Host": host, **signature(PUSH)})[0] == 200
    assert controller.stop().stderr.count("allowHosts") == 1


def test_the_webhooks_own_port_serves_nothing_else(start, offsetctl, repo, billing):
    offsetctl.config["webhookListen"] = "127.0.0.1:0"
    controller = start().wait_until_ready()
    main_port = controller.port
    controller.port = int(re.search(r"only webhooks on \S+:(\d+)", controller.log)[1])
    for path in ("/", "/page/state", "/metrics", "/readyz"):
        assert controller.request(path) == (404, "not found\n")
    repo.merge(billing.reset({"offset": 40}))
    assert controller.push() == (200, "accepted\n")
    controller.wait_for("replay", "Applied")
    controller.port = main_port
    assert controller.push() == (200, "accepted\n")
    controller.stop()


def test_unfinished_uploads_keep_no_probe_waiting(start):
    controller = start()
    address = "127.0.0.1", controller.port
    with contextlib.ExitStack() as stack:
        uploads = [stack.enter_context(socket.create_connection(address)) for _ in range(300)]
        for upload in uploads:
            with contextlib.suppress(OSError):
                upload.sendall(
                    b"POST /webhook HTTP/1.1\r\nHost: a\r\nContent-Length: 9999\r\n\r\n{"
                )
        probe = stack.enter_context(contextlib.closing(http.client.HTTPConnection(*address, 5)))
        probe.request("GET", "/healthz")
        assert probe.getresponse().status == 200

        def is_cut_off():
            try:
                uploads[-1].sendall(b" ")  # It is never idle.
            except OSError:
                return True

        controller.until(is_cut_off, interval=0.5)
    controller.stop()


def test_every_interface_means_both_families(offsetctl, tmp_path):
    ask = "import sys, http.client as h; c = h.HTTPConnection(sys.argv[1], 9464)"
    ask += "; c.request('GET', '/healthz'); print(c.getresponse().status)"
    with namespace([free_port()], tmp_path / "namespace.log") as inside:
        command = [*inside, offsetctl.binary, "run", "--listen", ":9464"]
        with Child(command, tmp_path / "run.log", env=offsetctl.environment()) as running:
            running.until(lambda: "listening on" in running.log)
            for host in ("127.0.0.1", "::1"):
                answer = subprocess.check_output([*inside, sys.executable, "-c", ask, host])
                assert answer == b"200\n"
