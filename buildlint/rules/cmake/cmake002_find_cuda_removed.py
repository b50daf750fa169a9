from collections.abc import Iterator
from dataclasses import replace

from buildlint.model.facts import FindsRemovedCudaModule
from buildlint.model.signatures import Signature
from buildlint.project.project import Project
from buildlint.rules.rule import Example, Fault, Rule

_PROJECT = "cmake_minimum_required(VERSION {})\nproject(app CXX)\nfind_package(CUDA REQUIRED)\n"

RULE = Rule(
    id="CMAKE002",
    summary="find_package(CUDA) runs under the policy that removes FindCUDA",
    severity="error",
    why="""\
From CMake 3.27, a policy version of 3.27 or later turns on CMP0146, which removes the FindCUDA module. A required
search then fails. An optional one finds nothing, and is a warning where the build goes on without CUDA.

The lasting cure is `enable_language(CUDA)` with `find_package(CUDAToolkit)`. Until then, end the policy range at 3.26,
or set CMP0146 to OLD before the search.""",
    symptom='By not providing "FindCUDA.cmake" in CMAKE_MODULE_PATH this project has asked CMake to find a package',
    example=Example(
        {"CMakeLists.txt": _PROJECT.format("3.12...3.30")}, {"CMakeLists.txt": _PROJECT.format("3.12...3.26")}
    ),
    sources=["https://cmake.org/cmake/help/latest/policy/CMP0146.html"],
    tools=["cmake"],
    signatures=[
        Signature(
            "FindCUDA.cmake",
            "find_package(CUDA) finds nothing: policy CMP0146 has removed the FindCUDA module",
            (r'By not providing "FindCUDA\.cmake"',),
        )
    ],
    cure="Use enable_language(CUDA) and find_package(CUDAToolkit); until then, cmake_policy(SET CMP0146 OLD) first",
)


@RULE.check
def removed_module(project: Project) -> Iterator[Fault]:
    for fact in project.facts.of(FindsRemovedCudaModule):
        fault = Fault(
            fact.span,
            fact.when & fact.stops,
            "find_package(CUDA) fails: policy CMP0146 removes the FindCUDA module",
            RULE.cure,
            fact.site,
            related=[(fact.policy_source, "this turns the policy on")] if fact.policy_source else (),
        )
        yield fault
        message = "find_package(CUDA) finds nothing under policy CMP0146, and the build goes on without CUDA"
        yield replace(fault, when=fact.when & ~fact.stops, message=message, severity="warning")
