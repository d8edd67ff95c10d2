"""Starts a daemon and all that it depends on, then runs Schemathesis against it. Run it only through scripts/test-api."""

import json
import os
import socket
import subprocess
import sys
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

from outside import Outside

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
LOG = Path("daemon.log")


def start(*command: str) -> tuple[subprocess.Popen[str], str]:
    """A server of ours on a free port, and its address once it listens."""
    server = subprocess.Popen([*command, "--listen", "127.0.0.1:0"], stdout=subprocess.PIPE, stderr=LOG.open("a"), text=True)
    assert server.stdout
    line = server.stdout.readline()
    assert line.startswith("Listening on"), LOG.read_text()
    return server, line.split("://")[1].strip().split("/")[0]


def prepare_home(outside: str) -> None:
    project = Path.home() / "project"
    subprocess.run(["git", "init", "--quiet", project], check=True)
    (project / "notes.txt").write_text("Something to read.\n")
    identity = ["-c", "user.name=fuzz", "-c", "user.email=fuzz@localhost"]
    subprocess.run(["git", "-C", project, *identity, "commit", "--quiet", "--allow-empty", "-m", "Start"], check=True)
    config = {"provider": "mock", "protocol": "chat", "model": "mock", "base_url": f"{outside}/v1"}
    config |= dict.fromkeys(["jucode_api_url", "jucode_web_url", "github_api_url", "github_raw_url"], outside)
    (Path.home() / ".jucode").mkdir()
    (Path.home() / ".jucode/config.json").write_text(json.dumps(config))


def main(jucode: str, *arguments: str) -> int:
    if [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] or os.access("/", os.W_OK):
        sys.exit("This is not the sandbox of scripts/test-api.")
    outside = ThreadingHTTPServer(("127.0.0.1", 0), Outside)
    threading.Thread(target=outside.serve_forever, daemon=True).start()
    prepare_home(f"http://127.0.0.1:{outside.server_port}")
    _, relay = start(jucode, "relay")
    # Under `--supervised`, `restart_when_idle` leaves an unchanged binary running.
    daemon, address = start(jucode, "daemon", "--supervised", "--relay", f"ws://{relay}/relay/v1")

    token = (Path.home() / ".jucode/daemon/token").read_text().strip()
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"http://{address}/api/v1/openapi.json"]
    command += ["--header", f"Authorization: Bearer {token}", "--checks", CHECKS, "--phases", "coverage,fuzzing"]
    command += ["--max-examples", "50", "--request-timeout", "60", "--suppress-health-check", "all", "--warnings", "off"]
    environment = os.environ | {"SCHEMATHESIS_HOOKS": "hooks", "DAEMON": f"http://{address}"}
    found = subprocess.run([*command, *arguments], env=environment, check=False).returncode

    panics = [line for line in LOG.read_text(errors="replace").splitlines() if "panicked" in line]
    print(*panics, sep="\n")
    if daemon.poll() is not None:
        print(f"The daemon ended with {daemon.returncode}.")
    return found or int(bool(panics) or daemon.poll() is not None)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
