"""Policy versions, and the one policy that a rule depends on."""

from buildlint.knowledge.cmake import cmake_has, first_cmake_with, oldest_policy_version
from buildlint.model.conditions import Condition, any_of
from buildlint.model.facts import SetsCMakePolicies, Site
from buildlint.model.source import Span
from buildlint.model.values import Value, Word, alternatives, is_filled, plain
from buildlint.model.versions import padded, parse_version
from buildlint.readers.cmake.arguments import Call
from buildlint.readers.cmake.state import State, command

FIND_CUDA_POLICY = "CMP0146"
POLICY_VARIABLE = f"policy {FIND_CUDA_POLICY}"  # holds NEW, OLD or nothing; no project can spell this name


@command("cmake_minimum_required")
def _minimum_required(state: State, call: Call) -> None:
    given = call.value(2 if call.text(0) == "FATAL_ERROR" else 1)
    for version in alternatives(given):
        if (minimum := parse_version(version.text)) and not state.cmake_minimum:
            state.cmake_minimum = minimum
        _set_policy_version(state, call, version)
    state.set("CMAKE_MINIMUM_REQUIRED_VERSION", given)


@command("cmake_policy")
def _policy(state: State, call: Call) -> None:
    action = call.text(0)
    if action == "VERSION":
        for version in alternatives(call.value(1)):
            _set_policy_version(state, call, version)
    elif action == "SET" and call.text(1) == FIND_CUDA_POLICY:
        state.set(POLICY_VARIABLE, call.value(2))
    elif action == "PUSH":
        state.policy_stack.append(state.scope.get(POLICY_VARIABLE))
    elif action == "POP" and state.policy_stack:
        state.scope.variables[POLICY_VARIABLE] = state.policy_stack.pop()
    elif action == "GET":
        state.set_text(call.text(2), "NEW")


def _set_policy_version(state: State, call: Call, version: Word) -> None:
    lowest, _, highest = version.text.partition("...")
    minimum, policy_version = parse_version(lowest), parse_version(highest or lowest)
    span = version.span(len(version.text) - 1) or call.span
    with state.narrowed(version.when):
        if not policy_version or not version.known:
            state.set(POLICY_VARIABLE, ())
            return
        if state.directory is state.top_directory and state.list_file.endswith("CMakeLists.txt"):
            state.policy_version = policy_version
        floor = state.get("CMAKE_POLICY_VERSION_MINIMUM", span)
        floor += state.referenced("ENV", "CMAKE_POLICY_VERSION_MINIMUM", span)
        rescued = any_of(piece.when for piece in floor if padded(parse_version(piece.text)) >= oldest_policy_version())
        when = state.when & ~rescued & state.in_use
        state.reading.add(SetsCMakePolicies(span, when, Site(call.span), minimum, policy_version))
        is_new = padded(policy_version) >= first_cmake_with(FIND_CUDA_POLICY)
        default = state.get(f"CMAKE_POLICY_DEFAULT_{FIND_CUDA_POLICY}", span)
        state.set(POLICY_VARIABLE, plain("NEW", span) if is_new else default)


def find_cuda_is_removed(state: State) -> tuple[Condition, Span | None]:
    """When the policy hides FindCUDA, and where it was set."""
    new: Value = tuple(piece for piece in state.scope.get(POLICY_VARIABLE).value if piece.text == "NEW")
    return is_filled(new) & cmake_has(FIND_CUDA_POLICY), new[0].span if new else None
