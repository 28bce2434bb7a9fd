"""A real Apache Kafka broker for the tests and benchmarks: one KRaft node on 127.0.0.1."""

import os
import shutil
import subprocess
import time
import zlib
from pathlib import Path

import trustme
from cryptography.hazmat.primitives import serialization

from tests.support import free_port, is_listening

POM = Path(__file__).with_name("pom.xml")
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "moodwatch"
USER, PASSWORD = "ana", "right-password"

SETTINGS = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{control}
controller.listener.names=CONTROL
inter.broker.listener.name=PLAIN
listeners=PLAIN://127.0.0.1:{plain},TLS://127.0.0.1:{tls},LOGIN://127.0.0.1:{login},\
MUTUAL://127.0.0.1:{mutual},CONTROL://127.0.0.1:{control}
listener.security.protocol.map=PLAIN:PLAINTEXT,TLS:SSL,LOGIN:SASL_SSL,MUTUAL:SSL,CONTROL:PLAINTEXT
ssl.keystore.type=PEM
ssl.keystore.location={folder}/server.pem
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,OAUTHBEARER
listener.name.mutual.ssl.client.auth=required
listener.name.mutual.ssl.truststore.type=PEM
listener.name.mutual.ssl.truststore.location={folder}/authority.pem
listener.name.login.oauthbearer.sasl.jaas.config={security}.oauthbearer.OAuthBearerLoginModule required \
unsecuredLoginStringClaim_sub="broker";
listener.name.login.plain.sasl.jaas.config={security}.plain.PlainLoginModule required user_{user}="{password}";
listener.name.login.scram-sha-256.sasl.jaas.config={security}.scram.ScramLoginModule required;
log.dirs={folder}/logs
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
"""


def can_run():
    return bool(shutil.which("java") and shutil.which("mvn"))


def _jars():
    """Maven fetches them once."""
    folder = CACHE / f"kafka-{zlib.crc32(POM.read_bytes()):08x}"
    if not (folder / "complete").exists():
        subprocess.run(
            ["mvn", "-q", "-B", "-f", POM, "dependency:copy-dependencies", f"-DoutputDirectory={folder}"], check=True
        )
        (folder / "complete").touch()
    return f"{folder}/*"


class Broker:
    def __init__(self, folder):
        ports = {name: free_port() for name in ("plain", "tls", "login", "mutual", "control")}
        self.address, self.tls_address, self.login_address, self.mutual_address = (
            f"127.0.0.1:{ports[name]}" for name in ("plain", "tls", "login", "mutual")
        )
        self._folder, self._port, self._settings = folder, ports["plain"], folder / "server.properties"
        self.authority = folder / "authority.pem"
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.authority)
        self.client_certificate = folder / "client.pem"
        authority.issue_cert("client.example").private_key_and_cert_chain_pem.write_to_path(self.client_certificate)
        issued = authority.issue_cert("127.0.0.1")
        key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
        pkcs8 = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        (folder / "server.pem").write_bytes(pkcs8 + issued.cert_chain_pems[0].bytes())
        self._settings.write_text(
            SETTINGS.format(
                folder=folder, security="org.apache.kafka.common.security", user=USER, password=PASSWORD, **ports
            )
        )
        self._java = ["java", "-Xmx768m", "-XX:TieredStopAtLevel=1", "-cp", _jars()]
        scram = f"SCRAM-SHA-256=[name={USER},password={PASSWORD}]"
        subprocess.run(
            [
                *self._java,
                "kafka.tools.StorageTool",
                "format",
                "-t",
                "moodwatch-test-broker1",
                "-c",
                self._settings,
                "--add-scram",
                scram,
            ],
            check=True,
            capture_output=True,
        )

    def start(self):
        with (self._folder / "broker.log").open("a") as log:
            self._process = subprocess.Popen([*self._java, "kafka.Kafka", self._settings], stdout=log, stderr=log)
        deadline = time.monotonic() + 90
        while not is_listening(self._port):
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError((self._folder / "broker.log").read_text()[-2000:])
            time.sleep(0.1)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
