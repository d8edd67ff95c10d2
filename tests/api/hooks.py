"""Lets Schemathesis past the first look-up: most of its requests name things that exist, and keep their other fields."""

import atexit
import os
import random
from collections import defaultdict
from pathlib import Path
from typing import Any

import requests
import schemathesis
from schemathesis import Case, HookContext, Response

from outside import SKILL

PROJECT = Path.home() / "project"
SHARE_KNOWN = 0.75

dice = random.Random(0)
known: dict[str, str] = {"cwd": str(PROJECT), "parent": str(PROJECT), "engine": "jucode", "skill": SKILL}
known |= {"file": "memory/notes.md", "time": "03:00"}
statuses: defaultdict[str, set[int]] = defaultdict(set)


def authorize(request: requests.PreparedRequest) -> requests.PreparedRequest:
    """The token is read each time, since `token_rotate` is fuzzed too."""
    request.headers["Authorization"] = "Bearer " + (Path.home() / ".jucode/daemon/token").read_text().strip()
    return request


def post(route: str, **request: Any) -> Any:
    url = f"{os.environ['DAEMON']}/api/v1/{route}"
    response = requests.post(url, auth=authorize, timeout=90, **request)
    assert response.ok, f"{route}: {response.text}"
    return response.json()


def call(op: str, **fields: object) -> Any:
    return post(f"ops/{op}", json=fields)


def make_session() -> None:
    known["session"] = call("session_create", cwd=str(PROJECT))["session"]
    known["key"] = post(f"sessions/{known['session']}/messages?wait=60", data="hello")["dedupe_key"]
    known.pop("cell", None)


def make_cell() -> None:
    """Only when a request names a cell or a version, since a kernel is slow to start."""
    make_session()
    cell = post(f"sessions/{known['session']}/cells?wait=60", data=f"open('out.txt', 'w').write('{dice.random()}')")
    known["cell"], known["version"] = cell["cell"], cell["artifacts"][0]


def make_agent() -> None:
    known["agent"] = f"a{dice.getrandbits(32)}"
    call("agent_create", agent=known["agent"], cwd=str(PROJECT), role="On call.")
    make_schedule()


def make_schedule() -> None:
    task = {"agent": known["agent"], "name": "Look", "prompt": "Look.", "repeat": "daily", "time": "03:00"}
    known["schedule"] = call("schedule_save", schedule=task)["schedule"]["id"]


def make_requirement() -> None:
    known["requirement"] = call("requirement_create", text="Be quick.")["requirement"]["id"]


def turn_relay_on() -> None:
    call("relay_set", enabled=True)


# What each op may take away, and so has to be made again.
RESTORE = {
    "session_delete": make_session,
    "agent_delete": make_agent,
    "schedule_delete": make_schedule,
    "requirement_delete": make_requirement,
    "relay_set": turn_relay_on,
}


def name_known_things(fields: object) -> None:
    if not isinstance(fields, dict):
        return
    if fields.keys() & {"cell", "version"} and "cell" not in known:
        make_cell()
    for name, value in fields.items():
        name_known_things(value)
        if name in known and isinstance(value, str) and dice.random() < SHARE_KNOWN:
            fields[name] = known[name]


@schemathesis.hook
def before_call(context: HookContext, case: Case, kwargs: dict[str, Any]) -> None:
    if "session" not in known:
        for restore in RESTORE.values():
            restore()
    kwargs["auth"] = authorize
    known["path"] = str(dice.choice([PROJECT, PROJECT / "notes.txt"]))
    name_known_things(case.path_parameters)
    name_known_things(case.body)
    if case.path.endswith("/agent_create") and isinstance(case.body, dict) and case.body.get("agent") == known["agent"]:
        case.body |= {"agent": f"a{dice.getrandbits(32)}", "cwd": known["cwd"]}


@schemathesis.hook
def after_call(context: HookContext, case: Case, response: Response) -> None:
    statuses[case.operation.label].add(response.status_code)
    restore = RESTORE.get(case.path.removeprefix("/api/v1/ops/"))
    if restore and response.status_code == 200:
        restore()


@atexit.register
def show_reach() -> None:
    refused = [label.rsplit("/ops/")[-1] for label, seen in statuses.items() if min(seen) >= 400]
    print(f"{len(statuses) - len(refused)} of {len(statuses)} routes gave a success. Only refusals:", *refused)
