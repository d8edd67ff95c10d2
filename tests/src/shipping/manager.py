"""Stands in for systemctl or launchctl: starts what the service file says, in no environment but that file's."""

import fcntl
import os
import plistlib
import shlex
import signal
import subprocess
import sys
from pathlib import Path

HERE = Path(sys.argv[0]).parent
PID, UNIT = HERE / "pid", HERE / "unit"


def read_unit(file: Path) -> tuple[list[str], dict[str, str]]:
    lines = [line.replace("%%", "%").partition("=") for line in file.read_text().splitlines()]
    command = next(shlex.split(value.replace("$$", "$")) for key, _, value in lines if key == "ExecStart")
    variables = [shlex.split(value)[0].partition("=") for key, _, value in lines if key == "Environment"]
    return command, {name: value for name, _, value in variables}


def start(command: list[str], environment: dict[str, str]) -> None:
    if not PID.exists():
        # The daemon inherits the lock, so `stop` can wait for its end.
        with PID.open("w") as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            null = subprocess.DEVNULL
            home = environment["HOME"]
            child = subprocess.Popen(command, env=environment, cwd=home, stdin=held, stdout=null, stderr=null)
            held.write(str(child.pid))


def stop() -> None:
    if PID.exists():
        with PID.open() as held:
            try:
                fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.kill(int(held.read()), signal.SIGTERM)
                fcntl.flock(held, fcntl.LOCK_EX)
        PID.unlink()


match sys.argv[1:]:
    case ["--user", "show", "--property=Version"] | ["--user", "daemon-reload"] | ["enable", _]:
        pass
    case ["--user", "show", "--property=SubState", "--value", "jucode-daemon.service"]:
        print("running" if PID.exists() else "dead")
    case ["--user", "enable", file]:
        UNIT.write_text(file)
    case ["--user", "start" | "restart" as verb, "jucode-daemon.service"]:
        if verb == "restart":
            stop()
        start(*read_unit(Path(UNIT.read_text())))
    case ["--user", "disable", "--now", "jucode-daemon.service"]:
        stop()
        UNIT.unlink()
    case ["print", target] if target == f"gui/{os.getuid()}":
        pass
    case ["print", _] if PID.exists():
        print("\tstate = running")
    case ["bootstrap", _, file] if not PID.exists():
        agent = plistlib.loads(Path(file).read_bytes())
        start(agent["ProgramArguments"], agent["EnvironmentVariables"])
    case ["bootout", _] if PID.exists():
        stop()
    case other:
        sys.exit(f"refused: {other}")
