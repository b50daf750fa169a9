"""`buildlint check`."""

from argparse import ArgumentParser, Namespace

from buildlint.api.linting import lint
from buildlint.api.scope import scopes_for
from buildlint.cli.output import add_output_arguments, output_flags, report
from buildlint.cli.progress import progress_line
from buildlint.model.errors import BuildlintError
from buildlint.model.toolchain import PLATFORMS, TOOL_NAMES, TOOLS


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTION...] [PATH...]"
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders to report on (default: .)")
    parser.add_argument("--config", metavar="FILE", help="use this config file instead of the nearest one")
    parser.add_argument("--exclude", action="append", metavar="GLOB", help="report nothing in these files or folders")
    tools = parser.add_argument_group("toolchain (default: what the project declares, else the newest known)")
    for tool in TOOLS:
        tools.add_argument(f"--{tool}", action="append", metavar="VERSIONS", help=f"{TOOL_NAMES[tool]}, one or a list")
    tools.add_argument("--host", action="store_const", const=True, help="the tools that are on this machine")
    tools.add_argument("--platform", metavar="NAME", help=f"{', '.join(PLATFORMS)} (default: linux)")
    tools.add_argument(
        "-D",
        action="append",
        dest="defines",
        metavar="NAME=VALUE",
        help="set a CMake cache variable, Make variable or Docker ARG, or else a preprocessor macro",
    )
    add_output_arguments(parser)
    fixes = parser.add_argument_group("fixes")
    fixes.add_argument("--fix", action="store_true", help="apply the safe fixes, then report what is left")
    fixes.add_argument("--diff", action="store_true", help="print the fixes as a patch and write nothing")
    fixes.add_argument(
        "--unsafe-fixes",
        action="store_const",
        const=True,
        help="with --fix or --diff, also change version pins, GPU architectures and the C++ standard",
    )
    baseline = parser.add_argument_group("baseline")
    baseline.add_argument("--baseline", metavar="FILE", help="report only findings that are not in this file")
    baseline.add_argument("--write-baseline", metavar="FILE", help="record today's findings in this file")


def run(arguments: Namespace) -> int:
    with progress_line() as progress:
        scopes = scopes_for(arguments.paths, flags_of(arguments), arguments.config)
        result = lint(scopes[0], progress).result
    return report(result, scopes[0].options, arguments.output)


def flags_of(arguments: Namespace) -> dict[str, object]:
    """The flags by their config keys."""
    keys = (*TOOLS, "host", "platform", "exclude", "unsafe-fixes", "baseline")
    flags = {key: getattr(arguments, key.replace("-", "_")) for key in keys}
    return {**flags, **output_flags(arguments), "define": dict(map(_define, arguments.defines or ()))}


def _define(text: str) -> tuple[str, str]:
    """Also takes CMake's NAME:TYPE=VALUE, and a compiler's bare NAME."""
    typed_name, equals, value = text.partition("=")
    name = typed_name.partition(":")[0]
    if name.split() != [name]:
        raise BuildlintError(f"-D: expected NAME=VALUE, not {text!r}")
    return name, value if equals else "1"
