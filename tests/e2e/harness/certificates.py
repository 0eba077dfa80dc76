"""A certificate authority for one test run."""

import subprocess
from pathlib import Path

_NEW = "openssl req -x509 -noenc -days 30 -newkey ec -pkeyopt ec_paramgen_curve:P-256"


class Authority:
    """Lives in `directory`; `ca_file` is what a client trusts."""

    def __init__(self, directory):
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self.ca_file = str(self.directory / "ca.pem")
        if not Path(self.ca_file).exists():
            self._create("ca", "-addext", "keyUsage=keyCertSign")

    def issue(self, name, hosts="DNS:localhost,IP:127.0.0.1"):
        """The paths of a certificate for CN=name, good for a server or a client, and its key."""
        return self._create(
            name,
            *("-CA", "ca.pem", "-CAkey", "ca.key"),
            *("-addext", "basicConstraints=CA:FALSE", "-addext", f"subjectAltName={hosts}"),
        )

    def _create(self, name, *options):
        certificate, key = (str(self.directory / f"{name}.{kind}") for kind in ("pem", "key"))
        command = [*_NEW.split(), "-subj", f"/CN={name}", "-out", certificate, "-keyout", key]
        subprocess.run([*command, *options], cwd=self.directory, check=True, capture_output=True)
        return certificate, key
