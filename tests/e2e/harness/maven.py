"""Jars from Maven, fetched once and kept in the development cache."""

import hashlib
import shutil
import subprocess

from harness import CACHE
from harness.process import locked

_POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>offsetctl</groupId><artifactId>jars</artifactId><version>0</version>
  <dependencies>{}</dependencies>
</project>"""
_DEPENDENCY = (
    "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
)
_GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"

# For a JVM that lives for minutes on a busy machine: a quick start matters more than top speed.
LIGHT_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]


def classpath(*coordinates):
    """A value for `java -cp` with each "group:artifact:version" and all that it depends on."""
    digest = hashlib.sha256(" ".join(coordinates).encode()).hexdigest()[:12]
    home = CACHE / "jars" / f"{coordinates[0].split(':', 1)[1].replace(':', '-')}-{digest}"
    with locked(home / "lock"):
        if not (home / "lib").exists():
            _fetch(home, coordinates)
    return f"{home}/lib/*"


def _fetch(home, coordinates):
    dependencies = "".join(_DEPENDENCY.format(*each.split(":")) for each in coordinates)
    (home / "pom.xml").write_text(_POM.format(dependencies))
    shutil.rmtree(home / "partial", ignore_errors=True)
    command = ["mvn", "--batch-mode", "--quiet", _GOAL, f"-DoutputDirectory={home}/partial"]
    maven = subprocess.run(command, cwd=home, capture_output=True, text=True)
    if maven.returncode != 0:
        raise RuntimeError(f"Maven cannot fetch {coordinates}:\n{maven.stdout}{maven.stderr}")
    (home / "partial").rename(home / "lib")
