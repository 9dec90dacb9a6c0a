"""`run` and `audit` from start to finish, for the command line and the Python API alike."""

import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from halfcheck._core.claims import Claim
from halfcheck._core.ops import Op
from halfcheck._core.report import Report
from halfcheck._errors import HalfcheckError
from halfcheck._operations.catalog import canonical, catalog
from halfcheck._report import baseline as baselines
from halfcheck._report import output, reruns, shards
from halfcheck._report.assemble import Run, assemble, conclude, info
from halfcheck._runner.context import Context, Log, Progress, no_log, silent
from halfcheck._runner.long_runs import identity, journal
from halfcheck._runner.session import Observations, judge
from halfcheck._runner.settings import Settings
from halfcheck._runner.starting import can_start
from halfcheck._targets import sources, usage
from halfcheck._targets.backend import Backend
from halfcheck._targets.claim_usage import unused_claims
from halfcheck._targets.config import RUN_KEYS, Implementation, read_config, validated
from halfcheck._targets.request import Request, Source


@dataclass(frozen=True)
class Options:
    """The options of every command that judges."""

    ops: tuple[str, ...] = ()
    claim: Claim = field(default_factory=Claim)
    settings: Settings = field(default_factory=Settings)
    out: Path | None = None
    baseline: Path | None = None
    update_baseline: bool = False
    progress: Progress = silent
    log: Log = no_log

    def check(self) -> None:
        """Refuse now what would otherwise fail after the sweep."""
        if self.update_baseline and not self.baseline:
            raise HalfcheckError("--update-baseline needs --baseline FILE")
        if self.update_baseline and self.settings.shard != (1, 1):
            raise HalfcheckError("a shard is a partial run: use --update-baseline with merge")
        if self.baseline and (self.baseline.exists() or not self.update_baseline):
            if not self.baseline.exists():
                raise HalfcheckError(
                    f"{self.baseline}: no such file; make it with --update-baseline"
                )
            baselines.read(self.baseline)
        if self.settings.resume and not self.out:
            raise HalfcheckError("--resume needs --out, with the folder of the run to go on with")
        if self.out:
            output.check(self.out)
        if self.out and self.baseline:
            written = [self.out.resolve() / name for name in output.NAMES]
            if self.baseline.resolve() in written:
                raise HalfcheckError(f"--baseline {self.baseline}: --out puts a report there")


@dataclass(frozen=True)
class Target:
    """The user's implementations, and the operations that they may have."""

    sources: list[Source]
    known: Mapping[str, Op]
    defaults: Mapping[str, Any] = field(default_factory=dict)  # for options, from halfcheck.toml
    ignored: tuple[str, ...] = ()  # options that made no difference to it


def finish(run: Run, options: Options, amend: Callable[[Report], None] | None = None) -> Report:
    """The report with its verdict, written where the options say."""
    if options.settings.shard == (1, 1):
        for evidence in run.seen.evidence:
            evidence.check_repeatable()
    report = assemble(run)
    if amend:
        amend(report)
    if options.settings.shard != (1, 1):
        shards.mark(report, run, *options.settings.shard)
    conclude(report, run, options.baseline, options.update_baseline)
    if options.out:
        output.write(report, options.out)
    return report


def run(names: Sequence[str], options: Options) -> Report:
    request = Request(catalog(), options.ops, options.claim)
    record = Run(
        "run",
        named_backends=list(names),
        uses_bundled_baseline=not (options.claim.stated() or options.baseline),
    )
    if record.uses_bundled_baseline:
        record.only_shown = sources.third_party_names()
    jobs = options.settings.jobs

    def prepare() -> tuple[list[Backend], None]:
        backends = sources.bundled_backends(names, request, jobs)
        _warn_of_ignored(backends, unused_options(backends, request.claim, True))
        return backends, None

    return _judge(record, request, options, prepare)


def unused_options(backends: list[Backend], claim: Claim, with_reference: bool) -> list[str]:
    """The options of a claim for the whole run that none of its backends has a use for."""
    held = [(op, backend.claims[op.name]) for backend in backends for op in backend.ops]
    unused = unused_claims(claim, held, with_reference)
    is_reference_alone = [each.command for each in backends if each.ops] == [
        f"--backend {sources.REFERENCE}"
    ]
    if claim.flags and is_reference_alone and "flags" not in unused:
        unused.append("flags")  # as a backend, the reference gives only results
    return unused


def _warn_of_ignored(backends: list[Backend], options: Sequence[str]) -> None:
    for backend in backends:
        if backend.ops and not backend.skipped:
            backend.warnings += usage.ignored(options)


def audit(target: Target, options: Options, against: str | None = None) -> Report:
    request, jobs = Request(target.known, options.ops, options.claim), options.settings.jobs
    record = Run("audit")

    def prepare() -> tuple[list[Backend], Backend | None]:
        backends = sources.prepare_all(target.sources, request, jobs)
        unused = unused_options(backends, request.claim, against == sources.REFERENCE)
        _warn_of_ignored(backends, [*target.ignored, *unused])
        if against is None:
            return backends, None
        wanted = {op.name for backend in backends for op in backend.ops} & catalog().keys()
        limited = replace(request, known=catalog(), ops=tuple(sorted(wanted)))
        other = next(
            b for b in sources.bundled_backends([against], limited, jobs) if b.name == against
        )
        if reason := other.skipped or next(iter(other.errors.values()), ""):
            raise HalfcheckError(f"--against {against} can't run: {reason}")
        for backend in backends:
            if tables := [op.name for op in backend.ops if not op.inputs]:
                backend.warnings.append(
                    f"--against compares no constants, so the claim judges {', '.join(tables)}."
                )
        return backends, other

    return _judge(record, request, options, prepare)


def _judge(
    record: Run,
    request: Request,
    options: Options,
    prepare: Callable[[], tuple[list[Backend], Backend | None]],
) -> Report:
    options.check()
    if options.out:
        journal.check_folder(options.out)
    ops, settings = request.selected(), options.settings
    record.named_ops = list(map(canonical, options.ops))
    record.depth, record.seed = settings.depth or "standard", settings.seed
    context = Context(settings, options.progress, options.log)
    with closing(context.journal):
        with closing(context.cluster) if context.cluster else nullcontext():
            _observe(record, ops, context, options, prepare)
        has_results = any(each.checked for each in record.seen.evidence)
        if not (context.journal.is_open or has_results):
            options = replace(options, out=None)  # A run that never started leaves it as it was.
        report = finish(record, options)
        if not (report.partial or any(each.error for each in record.seen.evidence)):
            context.journal.finish()
    return report


def _observe(
    record: Run,
    ops: list[Op],
    context: Context,
    options: Options,
    prepare: Callable[[], tuple[list[Backend], Backend | None]],
) -> None:
    settings = options.settings
    try:
        backends, against = prepare()
        backends = [backend for backend in backends if backend.ops or backend.warnings]
        record.backends = list(map(info, backends))
        record.required = {b.name: b.required for b in backends if not b.skipped}
        if settings.shard != (1, 1):
            ran = [backend for backend in backends if not backend.skipped]
            record.builds = identity.of_builds(ran, settings.jobs)
        for backend in backends:
            record.environment |= backend.environment
        if options.out and can_start(context, backends):
            same_run = partial(identity.of_run, settings, backends, against)
            context.journal.open(
                options.out, same_run, settings.resume, settings.depth == "exhaustive"
            )
            output.clear(options.out)
        if context.cluster:
            context.cluster.add([*backends, *filter(None, [against])])
        # A claim can give an operation other operands, and so a name several forms.
        forms = dict.fromkeys(op for backend in backends for op in backend.ops)
        order = {op.name: index for index, op in enumerate(ops)}
        record.seen = judge(
            context, backends, sorted(forms, key=lambda op: order[op.name]), against
        )
        reruns.add(record, backends, against, settings, options.baseline, options.update_baseline)
    except KeyboardInterrupt:
        record.seen = Observations(interrupted=True)
    finally:
        context.close()


def load_target(target: str, given: dict[str, Any], with_matrix: bool = False) -> Target:
    """`given` holds the keys of an implementation in halfcheck.toml that were set by options."""
    path = Path(target)
    words = ["--target", target, *_as_options(given)]
    if with_matrix:
        words.append("--matrix")
    for word in (*words, str(Path.cwd())):
        if re.search(r"[\udc80-\udcff]", word):
            raise HalfcheckError(f"{os.fsencode(word)!r} is not UTF-8, as a report's text must be")
    defaults: dict[str, Any] = {}
    is_command = given.get("exec") and not path.is_file()
    if not is_command and path.is_dir() and (path / "halfcheck.toml").is_file():
        path /= "halfcheck.toml"
    if is_command or path.suffix.lower() != ".toml" or path.name == "Cargo.toml":
        name = Path(target.split(" -")[0]).name if given.get("exec") else path.name
        name = name or Path.cwd().name
        impl = validated(Implementation, {"name": name.strip("<>"), "target": target, **given}, "")
        originals, known = [Source(impl)], catalog((), tuple(impl.function))
    else:
        if extra := sorted(given.keys() - {"device"}):
            raise HalfcheckError(
                f"with {path.name}, put `{extra[0]}` in the file, not in an option"
            )
        config = read_config(path)
        if not config.implementation:
            raise HalfcheckError(f"{path}: it has no [[implementation]]")
        originals = [Source(s.model_copy(update=given), path.parent) for s in config.implementation]
        defaults = config.model_dump(include=RUN_KEYS, exclude_none=True)
        formulas = (text for impl in config.implementation for text in impl.function)
        known = catalog(config.formats, tuple(dict.fromkeys(formulas)))
    found = [variant for source in originals for variant in sources.variants(source, with_matrix)]
    for i, source in enumerate(found):
        which = ["--backend", source.impl.name] if len(found) > 1 else []
        reachable = not any(map(callable, source.impl.bind.values()))
        found[i] = replace(source, command=shlex.join([*words, *which]) if reachable else "")
    plain = [variant for source in originals for variant in sources.variants(source)]
    ignored = ("matrix",) if with_matrix and len(found) == len(plain) else ()
    return Target(found, known, defaults, ignored)


def option_for(key: str) -> str:
    return {"include": "-I", "define": "-D"}.get(key, f"--{key.replace('_', '-')}")


def _as_options(given: dict[str, Any]) -> list[str]:
    words = []
    for key, value in given.items():
        flag = option_for(key)
        if isinstance(value, dict):
            value = [f"{op}={text}" for op, text in value.items()]
        elif key in ("cflags", "runner") and not isinstance(value, str):
            value = shlex.join(value)
        for item in value if isinstance(value, list | tuple) else [value]:
            if item is not False and item is not None:
                words += [flag] if item is True else [flag, str(item)]
    return words


def merge(paths: Sequence[Path], options: Options) -> Report:
    options.check()
    return finish(shards.merge(paths), options)
