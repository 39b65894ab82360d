"""A server and two workers on hosts of their own, which are network namespaces."""

import shutil
import subprocess
import uuid

import pytest

from cluster import BIN, ENVIRONMENT, PATIENCE, children, listening, until

IP = shutil.which("ip")
HOSTS = {"server": "10.77.0.1", "one": "10.77.0.2", "two": "10.77.0.3"}


class Network:
    """The hosts are joined by a bridge in a namespace of its own."""

    def __init__(self):
        self.names = {host: f"runctl-{uuid.uuid4().hex[:8]}-{host}" for host in ("switch", *HOSTS)}

    def ip(self, host, command):
        subprocess.run([IP, "-n", self.names[host], *command.split()], check=True)

    def build(self):
        self.ip("switch", "link add bridge up type bridge")
        for host, address in HOSTS.items():
            self.ip(
                "switch",
                f"link add to-{host} up master bridge type veth peer eth0 netns {self.names[host]}",
            )
            for command in (
                f"address add {address}/24 dev eth0",
                "link set eth0 up",
                "link set lo up",
            ):
                self.ip(host, command)

    def on(self, host, name):
        return IP, "netns", "exec", self.names[host], BIN / name


@pytest.fixture
def network():
    made = Network()
    try:
        for name in made.names.values():
            if not IP or subprocess.run([IP, "netns", "add", name], check=False).returncode:
                pytest.skip("needs `ip`, and the privilege to make network namespaces")
        made.build()
        yield made
    finally:
        for name in made.names.values() if IP else ():
            subprocess.run([IP, "netns", "delete", name], check=False)


def test_a_group_spans_two_hosts_over_tls_and_survives_a_partition(network, cluster, certificate):
    cert, key = certificate("server", HOSTS["server"])
    access = (
        "--server",
        f"{HOSTS['server']}:7447",
        "--token-file",
        cluster.home / "token",
        "--ca-file",
        cert,
    )

    def runctl(*arguments, code=0):
        command = [*network.on("server", "runctl"), *access, *map(str, arguments)]
        done = subprocess.run(
            command, capture_output=True, text=True, env=ENVIRONMENT, timeout=PATIENCE, check=False
        )
        assert code is None or done.returncode == code, done.stderr
        return done

    def start_evaluator():
        return cluster.spawn(*network.on("server", "runctl-evaluator"), *access)

    cluster.runctl = runctl
    flags = (
        "--listen",
        f"{HOSTS['server']}:7447",
        "--tls-cert",
        cert,
        "--tls-key",
        key,
        "--lease",
        "3s",
    )
    cluster.spawn(*network.on("server", "runctl-server"), "--home", cluster.home, *flags)
    until((cluster.home / "endpoint").exists)
    workers = {
        host: cluster.spawn(*network.on(host, "runctl-worker"), *access, "--advertise", HOSTS[host])
        for host in ("one", "two")
    }
    evaluator = start_evaluator()
    expected = cluster.result(cluster.submit({"train.replicas": 2}))
    evaluator.terminate()
    evaluator.wait()

    run = cluster.submit({"train.replicas": 2})
    cluster.until_waiting(run, "lag bound")
    for host, worker in workers.items():
        (trainer,) = children(worker.pid)
        assert {address for address, _ in listening(trainer)} == {HOSTS[host]}
        assert {address for address, _ in listening(worker.pid)} <= {HOSTS[host], "127.0.0.1"}
    network.ip("switch", "link set to-two nomaster")
    start_evaluator()
    cluster.until_waiting(run, "it needs 2 slots")
    assert "was lost" in cluster.events(run, "queued")[1]["message"]
    network.ip("switch", "link set to-two master bridge")
    assert cluster.result(run) == expected
