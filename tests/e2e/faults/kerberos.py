"""A real KDC, and a broker that takes only Kerberos."""

import os
import subprocess

import pytest

from harness import maven
from harness.kafka_server import KafkaServer
from harness.manifests import reset
from harness.process import Child, free_port

REALM = "OFFSETCTL.TEST"
_CONFIG = """
[libdefaults]
default_realm = {realm}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
rdns = false
udp_preference_limit = 1
[realms]
{realm} = {{
    kdc = 127.0.0.1:{port}
    kdc_listen = 127.0.0.1:{port}
    kdc_tcp_listen = 127.0.0.1:{port}
    database_name = {folder}/database
    key_stash_file = {folder}/stash
}}
"""


@pytest.fixture(scope="session")
def realm(tmp_path_factory):
    """The folder of its krb5.conf, and of the keytabs of `kafka` and `admin`."""
    folder, port = tmp_path_factory.mktemp("kdc"), free_port()
    config = folder / "krb5.conf"
    config.write_text(_CONFIG.format(realm=REALM, port=port, folder=folder))
    environment = os.environ | {"KRB5_CONFIG": str(config), "KRB5_KDC_PROFILE": str(config)}
    environment["PATH"] += f":{os.environ['CONDA_PREFIX']}/sbin"
    commands = [["kdb5_util", "create", "-s", "-P", "test-password"]]
    for name, principal in (("kafka", "kafka/127.0.0.1"), ("admin", "admin")):
        commands += [["kadmin.local", "addprinc", "-randkey", principal]]
        commands += [["kadmin.local", "ktadd", "-k", f"{name}.keytab", principal]]
    for command in commands:
        subprocess.run(command, cwd=folder, env=environment, check=True)
    with Child(["krb5kdc", "-n"], folder / "log", env=environment) as kdc:
        kdc.wait_for_port(port)
        yield folder


@pytest.fixture(scope="session")
def shared_kafka(tmp_path_factory, realm):
    login = (
        "com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true"
        f' keyTab="{realm}/kafka.keytab" principal="kafka/127.0.0.1@{REALM}";'
    )
    settings = {
        "listener.name.sasl.sasl.enabled.mechanisms": "GSSAPI",
        "listener.name.sasl.gssapi.sasl.jaas.config": login,
        "sasl.kerberos.service.name": "kafka",
    }
    jvm = [*maven.LIGHT_JVM, f"-Djava.security.krb5.conf={realm}/krb5.conf"]
    with KafkaServer(tmp_path_factory.mktemp("kafka"), settings=settings, jvm=jvm) as kafka:
        yield kafka


def test_a_keytab_signs_in_both_ways(kafka, repo, offsetctl, billing, realm, tmp_path):
    offsetctl.env |= {"KRB5_CONFIG": realm / "krb5.conf", "KRB5CCNAME": tmp_path / "tickets"}
    offsetctl.config["clusters"]["test"]["kafka"] = {
        "bootstrap.servers": kafka.address("SASL"),
        "security.protocol": "SASL_PLAINTEXT",
        "sasl.mechanism": "GSSAPI",
        "sasl.kerberos.principal": f"admin@{REALM}",
        "sasl.kerberos.keytab": realm / "admin.keytab",
    }
    repo.merge(reset("r", billing.group, {"offset": 40}))

    result = offsetctl("reconcile")

    assert (result.state("r"), billing.offsets) == ("Applied", [40, 40])
    assert "one by one" not in result.stderr
