"""A real PostgreSQL of the tests' own: on loopback, with a password and TLS."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Self
from urllib.parse import quote

USER = "rein"
PASSWORD = "s3cret/of the@tests"
# PostgreSQL refuses to run as root.
OWNER = "nobody" if os.geteuid() == 0 else None


def programs() -> Path:
    """Find the folder of the server's programs, which Debian keeps off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if found is None:
        raise FileNotFoundError("PostgreSQL is missing: run scripts/setup")
    return Path(found).resolve().parent


class Postgres:
    """A server for a `with` block. Its certificate is for `localhost`, signed by `root_cert`."""

    def __init__(self) -> None:
        """Choose its folder and port."""
        self.folder = Path(tempfile.mkdtemp(prefix="checkrein-postgres-"))
        self.root_cert = self.folder / "root.crt"
        self.databases = 0
        self.is_running = False
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def __enter__(self) -> Self:
        """Make the server and start it."""
        (self.folder / "password").write_text(PASSWORD)
        if OWNER:
            shutil.chown(self.folder, OWNER)
        self._run(
            programs() / "initdb",
            f"-D data -U {USER} -A scram-sha-256 --pwfile password -E UTF8 --no-sync",
        )
        certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        self._run("openssl", f"{certify} -subj /CN=root -keyout root.key -out root.crt")
        self._run(
            "openssl",
            f"{certify} -subj /CN=server -keyout data/server.key -out data/server.crt "
            "-CA root.crt -CAkey root.key "
            "-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE",
        )
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses = '127.0.0.1'\nport = {self.port}\n")
            settings.write("unix_socket_directories = ''\nssl = on\nfsync = off\n")
            settings.write("max_connections = 150\n")  # Two for each of 64 racing hooks.
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        """End it and remove its files."""
        self.stop()
        shutil.rmtree(self.folder)

    @property
    def url(self) -> str:
        """The URL of the current database."""
        return self._url(f"test{self.databases}")

    def reset(self) -> None:
        """Make sure that the server runs, and move `url` on to a new, empty database."""
        self.start()
        self.databases += 1
        self.sql(f"CREATE DATABASE test{self.databases}", database="postgres")

    def sql(self, statement: str, database: str | None = None) -> str:
        """Run a statement, and return its rows."""
        return self._run(
            programs() / "psql", "-XAtc", statement, self._url(database) if database else self.url
        )

    def start(self) -> None:
        """Start the server unless it runs, and wait until it answers."""
        if not self.is_running:
            self._run(programs() / "pg_ctl", "start -D data -l log")
            self.is_running = True

    def stop(self) -> None:
        """End it as a crash would: connections are cut, and nothing is tidied."""
        if self.is_running:
            self._run(programs() / "pg_ctl", "stop -D data -m immediate")
            self.is_running = False

    def restart(self) -> None:
        """Crash it, and start it again on the same port."""
        self.stop()
        self.start()

    def _url(self, database: str) -> str:
        return f"postgres://{USER}:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}/{database}"

    def _run(self, program: Path | str, options: str, *arguments: str) -> str:
        command = [program, *options.split(), *arguments]
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "LC_ALL": "C"}
        done = subprocess.run(
            command,
            cwd=self.folder,
            user=OWNER,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stderr}")
        return done.stdout.strip()


def main() -> None:
    """Serve a Rust test: print the URL and the root, then do each line of stdin."""
    with Postgres() as server:
        server.reset()
        print(server.url, server.root_cert, sep="\n", flush=True)
        verbs = {"start": server.start, "stop": server.stop, "restart": server.restart}
        for line in map(str.strip, sys.stdin):
            print(verbs[line]() if line in verbs else server.sql(line), flush=True)


if __name__ == "__main__":
    main()
