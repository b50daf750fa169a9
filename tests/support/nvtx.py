"""Small programs and CMake projects that use NVTX."""

LEGACY = "#include <nvToolsExt.h>\n"
MODERN = "#include <nvtx3/nvToolsExt.h>\n"
MAIN = 'int main(void) { nvtxMarkA("step"); return 0; }\n'


def cmake_project(body, header=LEGACY, minimum="3.25", files=None):
    """The body starts on line 5."""
    head = f"cmake_minimum_required(VERSION {minimum})\nproject(app C)\nfind_package(CUDAToolkit REQUIRED)\n"
    return {"CMakeLists.txt": f"{head}add_executable(app main.c)\n{body}\n", "main.c": header + MAIN, **(files or {})}


def make_project(body, header=LEGACY, files=None):
    rule = "app: main.c\n\t$(CC) $(CFLAGS) main.c -o $@ $(LDLIBS)\n"
    return {"Makefile": f"{body}\n{rule}", "main.c": header + MAIN, **(files or {})}
