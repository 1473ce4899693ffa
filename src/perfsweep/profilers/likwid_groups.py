"""Chooses LIKWID's groups by what the processor has."""

import re
from dataclasses import dataclass

from perfsweep.errors import ConfigError, suggest
from perfsweep.profilers.interface import Request

#: Zen 3 needs the most.
MOST_GROUPS = 11


@dataclass(frozen=True)
class Group:
    #: Fit for a folder name.
    name: str
    #: A group's name, or a list of events as LIKWID spells it.
    events: str
    #: Whether its counters belong to the socket, not to a core.
    shared: bool = False
    #: What a rank counts instead if another has claimed its socket.
    otherwise: str = ""


def cpu_groups(request: Request) -> list[Group]:
    known = request.knowledge.topic("likwid_groups")
    entry = next((known[name] for name in known if name.lower() == _processor(request)), known["other"])
    listing = re.split(r"(?:Nv|Roc)Mon group name", request.listing)[0]
    if "No groups defined" in listing:
        raise ConfigError("LIKWID does not know the processor", remedy="Load a newer one, or use perf.")
    offered = re.findall(r"(?m)^ *(\w+)\t", listing)
    names = request.options.get("groups") or [
        name for name in entry["groups"] if not offered or name in offered
    ]
    if offered:
        names = [_offered_name(name, offered) for name in names]
    if not names:
        raise ConfigError("LIKWID has none of the usual groups here", remedy="Name some with `groups`.")
    shared = {*entry.get("shared", []), *known["other"]["shared"]}
    otherwise = entry.get("core_events", known["other"]["core_events"])
    return [Group(_folder_name(name, i), name, name in shared, otherwise) for i, name in _numbered(names)]


def gpu_groups(request: Request, vendor: str) -> list[Group]:
    names = request.options.get("groups") or request.knowledge.topic("likwid_groups")[vendor]["groups"]
    return [Group(_folder_name(name, i), name) for i, name in _numbered(names)]


def _processor(request: Request) -> str:
    if named := re.search(r"CPU short:\s*(\w+)", request.listing):
        return named[1].lower()
    return request.hardware.cpu.architecture.lower() if request.hardware.cpu else ""


def _numbered(names: list[str]) -> list[tuple[int, str]]:
    return list(enumerate(dict.fromkeys(names), 1))


def _offered_name(name: str, offered: list[str]) -> str:
    if ":" in name or name in offered:
        return name
    if name.upper() in offered:
        return name.upper()
    raise ConfigError(f"LIKWID has no group {name} for this processor", remedy=suggest(name, offered))


def _folder_name(events: str, number: int) -> str:
    return events.upper() if re.fullmatch(r"\w+", events) else f"events-{number}"
