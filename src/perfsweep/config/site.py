"""A machine's settings: a site file, merged over the sites that it extends."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from perfsweep.bundle import BUNDLE
from perfsweep.config.durations import FORMS, parse_duration
from perfsweep.errors import ConfigError, suggest
from perfsweep.knowledge.document import Document, Key, read_document
from perfsweep.knowledge.library import load_schema, merge


@dataclass
class SiteCpu:
    architecture: str = ""
    cores: int | None = None


@dataclass
class SiteGpu:
    vendor: str = ""
    architecture: str = ""
    model: str = ""
    count: int | None = None


@dataclass
class Mpi:
    launcher: str = ""
    implementation: str = ""
    pmi: str = ""
    options: list[str] = field(default_factory=list)
    compiler: str = ""
    modules: list[str] = field(default_factory=list)


@dataclass
class Binding:
    cores: list[str] = field(default_factory=list)
    gpu_per_rank: bool = True


@dataclass
class Slurm:
    account: str = ""
    needs_account: bool = False
    partition: str = ""
    cpu_partition: str = ""
    qos: str = ""
    constraint: str = ""
    exclusive: bool = True
    gpu_option: str = "gres"
    cores_per_gpu: int | None = None
    memory: str = ""
    max_time: str = ""
    variants_per_job: int | None = None
    options: list[str] = field(default_factory=list)


@dataclass
class Site:
    """The fields are described in knowledge/schemas/site.yaml."""

    name: str = "local"
    verified: bool = True
    compiler: str = ""
    cpu_flags: str | None = None
    modules: list[str] = field(default_factory=list)
    script: str = ""
    env: dict[str, str] = field(default_factory=dict)
    setups: dict[str, dict[str, Any]] = field(default_factory=dict)
    cpu: SiteCpu = field(default_factory=SiteCpu)
    gpu: SiteGpu = field(default_factory=SiteGpu)
    profilers: list[str] | None = None
    builds: str = "login"
    mpi: Mpi = field(default_factory=Mpi)
    binding: Binding = field(default_factory=Binding)
    slurm: Slurm = field(default_factory=Slurm)


@dataclass
class SiteFiles:
    """The files behind a site, most specific first, each with the key under which its settings stand."""

    layers: list[tuple[Document, Key]]

    def error(self, key: Key, cause: str, remedy: str = "") -> ConfigError:
        holding = (layer for layer in self.layers if (*layer[1], *key) in layer[0].lines)
        document, prefix = next(holding, self.layers[0])
        return document.error((*prefix, *key), cause, remedy)


def load_site(runs: Document, study: Path) -> tuple[Site, SiteFiles]:
    chosen = runs.data.get("site", "local")
    settings = chosen if isinstance(chosen, dict) else {"extends": chosen}
    name = settings.get("extends", "local")
    files = SiteFiles([(runs, ("site",))])
    seen: list[Path] = []
    merged = dict(settings)
    while path := _find(settings.get("extends", "local"), study, seen, *files.layers[-1]):
        seen.append(path)
        document = read_document(path, load_schema("site"))
        document.validate(load_schema("site"))
        files.layers.append((document, ()))
        settings = document.data
        merged = merge(settings, merged)
    site = msgspec.convert(merged | {"name": Path(name).name.removesuffix(".yaml")}, Site)
    if site.slurm.max_time and parse_duration(site.slurm.max_time) is None:
        raise files.error(("slurm", "max_time"), f"'{site.slurm.max_time}' is not a duration", FORMS)
    if re.match(r"0+(?!\d)", site.slurm.memory):
        cause = "`memory: 0` cannot be passed on by Snakemake's Slurm plugin"
        raise files.error(("slurm", "memory"), cause, "Give a node's usable memory, such as 480G.")
    return site, files


def _find(name: str, study: Path, seen: list[Path], asking: Document, prefix: Key) -> Path | None:
    """A study's site may extend the shipped one of the same name."""
    folders = (study / "config" / "sites", BUNDLE / "config" / "sites")
    known = [path for folder in folders for path in sorted(folder.glob("*.y*ml"))]
    by_path = [folder / os.path.expanduser(name) for folder in (study, asking.path.parent)]  # noqa: PTH111
    named = [path for path in known if path.stem.lower() == name.lower()]
    candidates = [*named, *(path for path in by_path if path.suffix and path.is_file())]
    for path in candidates:
        if not any(path.samefile(earlier) for earlier in seen):
            return path
    if name.lower() == "local":
        return None
    key = (*prefix, "extends")
    if candidates:
        raise asking.error(key, f"site '{name}' extends itself", "Remove one `extends`.")
    raise asking.error(key, f"unknown site '{name}'", suggest(name, ["local", *(p.stem for p in known)]))
