"""`list`, `schema`, `init` and the generated pages."""

from pathlib import Path

import jsonschema
import pytest
import yaml

from emu.base import catalog
from emu.base.bundled import ROOT, bundled
from emu.cli import manual
from emu.config.schema import flatten
from emu.scenario.json_schema import json_schema
from emu.scenario.vocabulary import vocabulary


class EditorsYaml(yaml.CSafeLoader):
    """Editors take every key for text."""

    def construct_mapping(self, node, deep=False):
        self.flatten_mapping(node)
        return {key.value: self.construct_object(value, True) for key, value in node.value}


@pytest.fixture(scope="module")
def validators():
    kinds = {"scenario": ["scenario"], "config": ["config"], "both": ["scenario", "config"]}
    return {name: jsonschema.Draft202012Validator(json_schema(k)) for name, k in kinds.items()}


@pytest.mark.once
def test_the_schema_accepts_every_file_that_emu_does(validators, cli_json):
    assert cli_json("schema") == validators["both"].schema
    jsonschema.Draft202012Validator.check_schema(cli_json("schema", "config"))
    tests = Path(__file__).parents[1].glob("scenarios/**/*.yaml")
    scenarios = [*bundled("scenario").values(), ROOT / "starter.yaml", *tests]
    for kind, paths in {"scenario": scenarios, "config": bundled("config").values()}.items():
        for path in paths:
            errors = validators[kind].iter_errors(yaml.load(path.read_bytes(), EditorsYaml))
            worst = jsonschema.exceptions.best_match(errors)
            assert worst is None, (path, worst.json_path, worst.message)
    for path in (bundled("scenario")["tour"], bundled("config")["arm926"]):
        validators["both"].validate(yaml.load(path.read_bytes(), EditorsYaml))


@pytest.mark.parametrize(
    ("step", "rest"),
    [
        ("compoot: 1", ""),
        ("alloc: {sise: 1}", ""),
        ("alloc: {as: p}", ""),
        ("repeat: {times: 1, do: [nothing]}", ""),
        ("{compute: 1, sleep: 1}", ""),
        ("yield", "config: {mmu: {tlb: {entires: 4}}}"),
        ("yield", "expect: {metrics: {tlb.mises: 4}}"),
    ],
)
def test_the_schema_refuses_slips(validators, scenario, step, rest):
    for kind in ("scenario", "both"):
        assert validators[kind].is_valid(yaml.safe_load(Path(scenario("yield")).read_text()))
        slip = yaml.safe_load(Path(scenario(step, rest=rest)).read_text())
        assert not validators[kind].is_valid(slip)


def test_list_has_a_line_for_everything(cli, cli_json, paging):
    listing = cli_json("list")
    names = {topic: {entry["name"] for entry in entries} for topic, entries in listing.items()}
    assert names["steps"] == vocabulary().steps.keys()
    assert names["metrics"] == catalog.metrics().keys()
    assert names["events"] == catalog.events().keys()
    assert names["scenarios"] == bundled("scenario").keys()
    assert {"lru", "rheap", "lackey", "moving"} <= names["plugins"]
    cli("run", paging, "-o", "run")
    options = {part["name"] for plugin in listing["plugins"] for part in plugin["parts"]}
    for key in flatten(yaml.safe_load(Path("run/config.yaml").read_text())):
        assert key in names["config"] or key.rpartition(".")[2] in options
    assert [
        e["name"] for entries in listing.values() for e in entries if not e["description"]
    ] == []


def test_list_shows_one_thing_in_detail(cli):
    assert "load_referenced" in cli("list", "clock").stdout
    assert "required" in cli("list", "alloc").stdout
    assert "mmu.tlb.ways" in cli("list", "mmu.tlb").stdout
    assert "did you mean 'steps'" in cli("list", "stpes").stderr


def test_the_pages_have_what_list_has(cli_json):
    manual.write(Path("pages"))
    for topic, entries in cli_json("list").items():
        page = Path("pages", f"{topic}.md").read_text()
        for each in (part for entry in entries for part in (entry, *entry["parts"])):
            assert f"`{each['name']}`" in page.replace("\\|", "|")


def test_init_writes_a_scenario_that_passes_and_never_overwrites(cli):
    assert cli("init").returncode == 0
    assert cli("run", "scenario.yaml", "-p", "pages=8").returncode == 0
    assert Path("emu.schema.json").is_file()
    Path("scenario.yaml").write_text("mine")
    assert cli("init").returncode == 2
    assert Path("scenario.yaml").read_text() == "mine"
    cli("init", "lab", "--from", "tour")
    assert cli("check", "lab/tour.yaml").returncode == 0


def test_policies_are_listed_by_that_name(cli):
    assert "two_handed_clock" in cli("list", "policies").stdout
