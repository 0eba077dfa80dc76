"""A real Kafka cluster on loopback."""

import base64
import subprocess
import uuid
from pathlib import Path

from harness import maven
from harness.certificates import Authority
from harness.kafka_client import ADMIN, PASSWORD, Kafka
from harness.process import Child, free_port

VERSION = "4.3.1"

_PROTOCOLS = {
    "PLAINTEXT": "PLAINTEXT",
    "TLS": "SSL",
    "MTLS": "SSL",
    "SASL": "SASL_PLAINTEXT",
    "SASL_TLS": "SASL_SSL",
    "CONTROLLER": "PLAINTEXT",
}
_SECURITY = "org.apache.kafka.common.security"
_SCRAM = f"{_SECURITY}.scram.ScramLoginModule required;"
_LOGINS = {
    "PLAIN": f'{_SECURITY}.plain.PlainLoginModule required user_{ADMIN}="{PASSWORD}";',
    "SCRAM-SHA-256": _SCRAM,
    "SCRAM-SHA-512": _SCRAM,
    "OAUTHBEARER": f"{_SECURITY}.oauthbearer.OAuthBearerLoginModule required"
    ' unsecuredLoginStringClaim_sub="broker";',
}
_SETTINGS = {
    "process.roles": "broker,controller",
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "listener.security.protocol.map": ",".join(f"{k}:{v}" for k, v in _PROTOCOLS.items()),
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users": f"User:ANONYMOUS;User:{ADMIN}",
    "sasl.enabled.mechanisms": ",".join(_LOGINS),
    **{
        f"listener.name.{listener}.{mechanism.lower()}.sasl.jaas.config": login
        for listener in ("sasl", "sasl_tls")
        for mechanism, login in _LOGINS.items()
    },
    "ssl.keystore.type": "PEM",
    "ssl.truststore.type": "PEM",
    "ssl.principal.mapping.rules": "RULE:^CN=(.*)$/$1/,DEFAULT",
    "listener.name.mtls.ssl.client.auth": "required",
    "auto.create.topics.enable": "false",
    "log.retention.ms": -1,  # Records with old timestamps stay.
    "log.cleaner.backoff.ms": 1000,
    "transaction.state.log.min.isr": 1,
    "share.coordinator.state.topic.min.isr": 1,
    "share.coordinator.state.topic.num.partitions": 1,
    "transaction.state.log.num.partitions": 1,
    # Groups form at once, and sessions may be short.
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "group.consumer.min.heartbeat.interval.ms": 500,
    "group.consumer.heartbeat.interval.ms": 500,
    "group.consumer.min.session.timeout.ms": 1000,
    # Few threads and little memory. A busy machine must not get a broker fenced.
    "initial.broker.registration.timeout.ms": 300000,
    "controller.quorum.fetch.timeout.ms": 8000,
    "controller.quorum.election.timeout.ms": 4000,
    "controller.quorum.request.timeout.ms": 8000,
    "num.network.threads": 1,
    "num.io.threads": 4,
    "background.threads": 2,
    "log.cleaner.dedupe.buffer.size": 4 << 20,
    "log.index.size.max.bytes": 1 << 18,
    "log.segment.delete.delay.ms": 1000,
    "offsets.commit.timeout.ms": 30000,
}


def java(main, *arguments, version=VERSION, jvm=maven.LIGHT_JVM):
    """The command that runs one of Kafka's own programs."""
    jars = maven.classpath(
        f"org.apache.kafka:kafka_2.13:{version}",
        f"org.apache.kafka:kafka-tools:{version}",
        "org.slf4j:slf4j-simple:1.7.36",
    )
    logging = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
    return ["java", *jvm, "-Xmx1g", logging, "-cp", jars, main, *map(str, arguments)]


def consumer_groups_command(kafka, *arguments, **options):
    """The command line of the stock kafka-consumer-groups."""
    tool = "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand"
    return java(tool, "--bootstrap-server", kafka.bootstrap, *arguments, **options)


class KafkaServer:
    """`with KafkaServer(directory) as kafka:` gives a client of a new cluster, whose `server` is
    this object. Nodes count from 1, and `ports[node][listener]` is known before the start.

    `settings` go over the defaults. `advertised` maps a node to the port that it names for its
    PLAINTEXT listener, such as that of a proxy.
    """

    def __init__(
        self,
        directory,
        *,
        version=VERSION,
        brokers=1,
        settings=None,
        advertised=None,
        jvm=maven.LIGHT_JVM,
    ):
        self.directory = Path(directory)
        self.version, self.jvm = version, jvm
        self.settings, self.advertised = settings or {}, advertised or {}
        self.ports = {
            node: {listener: free_port() for listener in _PROTOCOLS}
            for node in range(1, brokers + 1)
        }
        self.authority = Authority(self.directory / "certificates")
        self.nodes = {}

    def start(self):
        identity = "".join(Path(file).read_text() for file in self.authority.issue("broker"))
        (self.directory / "keystore.pem").write_text(identity)
        self.authority.issue(ADMIN)
        cluster_id = base64.urlsafe_b64encode(b"\0" + uuid.uuid4().bytes[1:]).decode().rstrip("=")
        for node in self.ports:
            self._format(node, cluster_id)
            self._launch(node)
        for node, child in self.nodes.items():
            child.wait_for_port(self.ports[node]["PLAINTEXT"], timeout=300)
        self.client = Kafka(self.description(), server=self)
        self.client.wait_until_ready()
        return self.client

    def description(self):
        """What Kafka() needs, as plain data."""
        ports = [
            {**ports, "PLAINTEXT": self.advertised.get(node, ports["PLAINTEXT"])}
            for node, ports in self.ports.items()
        ]
        return {"ports": ports, "certificates": str(self.authority.directory)}

    def kill_node(self, node=1):
        self.nodes[node].kill()

    def start_node(self, node=1):
        self._launch(node).wait_for_port(self.ports[node]["PLAINTEXT"], timeout=300)

    def stop(self):
        for child in self.nodes.values():
            child.kill()

    def _file(self, node):
        return self.directory / f"node-{node}.properties"

    def _launch(self, node):
        command = java("kafka.Kafka", self._file(node), version=self.version, jvm=self.jvm)
        self.nodes[node] = Child(command, self.directory / f"node-{node}.log")
        return self.nodes[node]

    def _format(self, node, cluster_id):
        lines = (f"{key}={value}\n" for key, value in self._settings(node).items())
        self._file(node).write_text("".join(lines))
        arguments = ["format", "-t", cluster_id, "-c", self._file(node)]
        for bits in (256, 512):
            arguments += ["--add-scram", f"SCRAM-SHA-{bits}=[name={ADMIN},password={PASSWORD}]"]
        command = java("kafka.tools.StorageTool", *arguments, version=self.version)
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def _settings(self, node):
        def listeners(ports):
            return ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items())

        advertised = dict(self.description()["ports"][node - 1])
        del advertised["CONTROLLER"]
        replicas = min(len(self.ports), 3)
        return {
            **_SETTINGS,
            "node.id": node,
            "log.dirs": self.directory / f"node-{node}",
            "listeners": listeners(self.ports[node]),
            "advertised.listeners": listeners(advertised),
            "controller.quorum.voters": ",".join(
                f"{each}@127.0.0.1:{ports['CONTROLLER']}" for each, ports in self.ports.items()
            ),
            "broker.session.timeout.ms": 60000 if replicas == 1 else 9000,
            "default.replication.factor": replicas,
            "offsets.topic.replication.factor": replicas,
            "offsets.topic.num.partitions": replicas,
            "transaction.state.log.replication.factor": replicas,
            "share.coordinator.state.topic.replication.factor": replicas,
            "ssl.keystore.location": self.directory / "keystore.pem",
            "ssl.truststore.location": self.authority.ca_file,
            **self.settings,
        }

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.stop()
            raise

    def __exit__(self, *_):
        self.client.close()
        self.stop()
