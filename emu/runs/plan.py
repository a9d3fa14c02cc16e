"""Check a request completely, and compile it. Nothing that is wrong with it is left for the run."""

from dataclasses import dataclass, replace
from functools import lru_cache
from os.path import isfile
from pathlib import Path

from emu.base import yaml_reader
from emu.base.blame import blaming
from emu.base.document import Map, Node, Text, as_list, as_map, as_text, check_keys, text, to_node
from emu.base.errors import InputError, Place, unknown
from emu.base.host import seldom_collecting
from emu.base.plugins import Plugins
from emu.base.scalars import Identifier
from emu.base.section import Context
from emu.config.layers import Settings, layers_of, setting
from emu.config.schema import Config
from emu.kernel.process.images import ProcessImage
from emu.runs.oracle import check_foreseeable
from emu.runs.request import Request, Workload
from emu.runtime.frame import Procedure
from emu.scenario.compiler import compile_processes
from emu.scenario.expect import Expectations, overlay
from emu.scenario.hints import checked_outline
from emu.scenario.schema import Case, Scenario, with_processes
from emu.scenario.submission import answers, with_program
from emu.scenario.unit import Compilation
from emu.traces.cache import TraceCache

_NOT_RUN = ("description", "params", "expect", "cases")


@dataclass(frozen=True)
class Plan:
    """It can be run any number of times."""

    request: Request
    description: str
    config: Config
    params: dict[str, str]
    images: list[ProcessImage]
    expectations: Expectations
    traces: list[Path]
    plugins: Plugins
    inputs: list[Path]  # every file that it is made from: scenario, configs, traces and plug-ins
    procedures: list[Procedure]
    left_out: tuple[str, ...] = ()  # kinds of event, to number the rest as a stored run did

    @property
    def name(self) -> str:
        return self.request.workload.name


def each_case(request: Request) -> list[Request]:
    """The request for each of the scenario's cases, unless it names one or there are none."""
    cases = _cases(request.workload)
    if request.case is not None or not cases:
        return [request]
    return [replace(request, case=name) for name in cases]


@seldom_collecting()
def prepare(request: Request, trace_cache: TraceCache | None = None) -> Plan:
    """Raises InputError for any mistake, but for one inside a trace, which is read as it runs."""
    document = _document(request.workload)
    case = _chosen_case(request)
    params = _params(document, case, request)
    settings = _settings(document, case, request, params)
    scenario = Scenario.read(document, settings.context)
    program = Compilation(scenario, settings, request.workload.folder)
    program.trace_cache = trace_cache or program.trace_cache
    plugins = settings.context.plugins
    with blaming(plugins.foreign):
        images = compile_processes(program, document)
    check_foreseeable(settings, images)
    return Plan(
        request=request,
        description=scenario.description,
        config=settings.config,
        params={str(name): str(value) for name, value in params.items()},
        images=images,
        expectations=Expectations(
            _expect(document, case), settings.context.constants, program.threads
        ),
        traces=list(program.traces),
        plugins=plugins,
        inputs=_inputs(request, settings, program),
        procedures=program.procedures,
    )


@lru_cache(maxsize=4)
def _document(workload: Workload) -> Map:
    written = yaml_reader.load(workload.data, workload.label)
    document = with_processes(checked_outline(written, Scenario.keys))
    if workload.submission is not None:
        return with_program(document, _document(workload.submission))
    return document


def _part(document: Map, key: str) -> Node:
    return document.get(key, text("", document.place))


@lru_cache(maxsize=4)
def _cases(workload: Workload) -> dict[str, Case]:
    cases: dict[str, Case] = {}
    for node in as_list(_part(_document(workload), "cases")):
        case = Case.read(node, Context())
        if case.name in cases:
            raise InputError(node.place, f"two cases are named '{case.name}'; rename one")
        cases[case.name] = case
    return cases


def _chosen_case(request: Request) -> Case | None:
    name, cases = request.case, _cases(request.workload)
    if name is not None and name not in cases:
        raise InputError(Place("--case"), unknown("case", name, cases))
    return None if name is None else cases[name]


def _expect(document: Map, case: Case | None) -> Map:
    expect = as_map(_part(document, "expect"))
    return expect if case is None else overlay(expect, as_map(case.expect))


def _inputs(request: Request, settings: Settings, program: Compilation) -> list[Path]:
    texts = [request.workload.label, *(layer.place.file for layer in settings.layers)]
    paths = [*(Path(name) for name in texts if isfile(name)), *program.traces, *request.plugins]
    return list(dict.fromkeys(path.resolve() for path in paths))


def _params(document: Map, case: Case | None, request: Request) -> dict[str, Text]:
    params = {
        Identifier().parse(name, Context().constants): as_text(value)
        for name, value in as_map(_part(document, "params")).named()
    }
    changes = [] if case is None else [as_map(case.params)]
    changes += [as_map(to_node({k: v}, Place(f"--param {k}"))) for k, v in request.params.items()]
    for change in changes:
        check_keys(change, params, "param")
        params |= {str(name): as_text(value) for name, value in change.items()}
    if submission := request.workload.submission:
        parts = [node for key, node in document.items() if key not in _NOT_RUN]
        parts += [_expect(document, case), *([case.config, case.set] if case else [])]
        params |= answers(params, _document(submission), parts)
    return params


def _settings(
    document: Map, case: Case | None, request: Request, params: dict[str, Text]
) -> Settings:
    for key in request.settings:
        if (name := key.removeprefix("params.")) in params and key not in Config.keys:
            advice = f"set it with --param {name}=VALUE, or vary it as params.{name}"
            raise InputError(Place(f"--set {key}"), f"'{name}' is a param; {advice}")
    if request.resolved is None:
        layers = _layers(document, case, request, params)
    else:
        layers = [as_map(to_node(request.resolved, Place("the stored config")))]
    overrides = [
        setting(key, value, key.place) for key, value in (as_map(case.set).named() if case else [])
    ]
    overrides += [setting(k, v, Place(f"--set {k}")) for k, v in request.settings.items()]
    return Settings(layers, overrides, params, Plugins(request.plugins))


def _layers(
    document: Map, case: Case | None, request: Request, params: dict[str, Text]
) -> list[Map]:
    layers = []
    for node in [_part(document, "config"), *([] if case is None else [case.config])]:
        named = params.get(node, node) if isinstance(node, Text) else node
        layers += layers_of(named, request.workload.folder)
    machine, configs = request.workload.machine, request.configs
    if machine and not any(isinstance(config, str) for config in configs):
        configs = (machine, *configs)
    for config in configs:
        if config == "":  # as from a shell variable that is not set
            raise InputError(Place("--config"), "it is empty; give a config's name or file")
        layers += layers_of(to_node(config, Place("--config")), Path())
    return layers
