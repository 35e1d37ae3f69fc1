"""PostgreSQL and PgBouncer from Debian's packages, in a folder of their own and on free ports of loopback."""

import glob
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from harness import free_port

RULES = """
host all postgres 127.0.0.1/32 trust
hostssl all sealed 127.0.0.1/32 scram-sha-256
host all old 127.0.0.1/32 md5
host all clear 127.0.0.1/32 password
host all +spellings 127.0.0.1/32 scram-sha-256
host all app 127.0.0.1/32 scram-sha-256
"""

SETUP = """
CREATE USER app PASSWORD 'p@ss/wörd';
CREATE USER sealed PASSWORD 'hunter2';
CREATE USER clear PASSWORD 'hunter2';
SET password_encryption = md5;
CREATE USER old PASSWORD 'hunter2';
CREATE ROLE spellings;
GRANT ALL ON SCHEMA public TO app;
"""


class Postgres:
    def __init__(self):
        # It may run as another user, who cannot enter the temporary folder of the test.
        folder = Path(tempfile.mkdtemp(dir="/tmp"))
        self.programs = max(glob.glob("/usr/lib/postgresql/*/bin"))
        self.folder, self.data, self.port = folder, folder / "data", free_port()
        self.certificate = folder / "server.crt"
        # It refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(folder, self.user)
        self.call(f"{self.programs}/initdb", "-D", self.data, "-U", "postgres", "-E", "UTF8", "--no-locale", "-N")
        self.call(
            "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
            "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1",
            "-keyout", "server.key", "-out", "server.crt")
        (self.data / "pg_hba.conf").write_text(RULES)
        (self.data / "postgresql.conf").write_text(
            f"listen_addresses = '127.0.0.1'\nport = {self.port}\nunix_socket_directories = ''\nfsync = off\n"
            # Times have to be right in any zone.
            "timezone = 'Asia/Kolkata'\n"
            f"ssl = on\nssl_cert_file = '{self.certificate}'\nssl_key_file = '{folder}/server.key'\n")

    def __enter__(self):
        self.control("start")
        self.query(SETUP)
        return self

    def __exit__(self, *_):
        self.control("stop", "-m", "immediate")
        shutil.rmtree(self.folder)

    def call(self, *command):
        done = subprocess.run(command, user=self.user, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done
        return done.stdout

    def control(self, *action):
        self.call(f"{self.programs}/pg_ctl", "-D", self.data, "-l", "log", "-w", *action)

    def query(self, sql):
        return self.call(f"{self.programs}/psql", "-XAtq", self.url("postgres"), "-c", sql).split()

    def url(self, login="app:p%40ss%2Fw%C3%B6rd", options=""):
        return f"postgres://{login}@127.0.0.1:{self.port}/postgres{options}"


class PgBouncer:
    """Pools the server's connections by transaction, and has fewer of them than a test has clients."""

    def __init__(self, server):
        self.server, self.port = server, free_port()
        (server.folder / "users.txt").write_text('"postgres" ""\n')
        (server.folder / "pgbouncer.ini").write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={server.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users.txt\npool_mode = transaction\ndefault_pool_size = 6\n"
            "server_round_robin = 1\n")

    def __enter__(self):
        self.process = subprocess.Popen(
            ["/usr/sbin/pgbouncer", "-q", "pgbouncer.ini"], user=self.server.user, cwd=self.server.folder)
        while self.process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.02)
        raise AssertionError(f"PgBouncer has ended with the status {self.process.returncode}")

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def url(self):
        return f"postgres://postgres@127.0.0.1:{self.port}/postgres"
