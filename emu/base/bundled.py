"""The configs, scenarios and labs that ship in the package."""

from pathlib import Path

from emu.base.errors import InputError, Place, unknown

ROOT = Path(__file__).parent.parent / "bundled"


def bundled(kind: str) -> dict[str, Path]:
    """Each bundled `config` or `scenario`, by name."""
    return {path.stem: path for path in sorted((ROOT / f"{kind}s").rglob("*.yaml"))}


def labs() -> dict[str, Path]:
    """Each lab's folder, by name."""
    return {path.parent.name: path.parent for path in sorted(ROOT.glob("labs/*/grader.yaml"))}


def locate(kind: str, name: str, named_at: Place, folder: Path = Path()) -> Path:
    """The file `name` in `folder` if there is one, or else the bundled file of that name."""
    path = folder / name
    if path.suffix or len(Path(name).parts) != 1 or path.is_file():
        return path
    files = bundled(kind)
    if name.lower() in files:
        return files[name.lower()]
    local = [file.name for file in folder.glob("*.y*ml")]
    advice = (
        "name a YAML file, or one that `emu list scenarios` shows" if kind == "scenario" else ""
    )
    raise InputError(named_at, unknown(kind, name, [*files, *local], advice))
