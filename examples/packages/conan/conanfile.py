"""A Conan 2 recipe, which packages the checkout that holds it."""

# Conan has no type annotations.
# mypy: disable-error-code="import-not-found, import-untyped, misc"

from pathlib import Path

from conan import ConanFile
from conan.tools.cmake import CMake, CMakeToolchain, cmake_layout
from conan.tools.files import copy


class MemwallRecipe(ConanFile):
    name = "memwall"
    version = "0.1.0"
    description = "Header-only C++20 algorithms that know what moving data costs"
    license = "MIT"
    package_type = "header-library"
    settings = ("os", "arch", "compiler", "build_type")

    def export_sources(self) -> None:
        checkout = Path(self.recipe_folder).parents[2]
        for pattern in ("CMakeLists.txt", "LICENSE", "README.md", "docs/*", "include/*"):
            copy(self, pattern, checkout, self.export_sources_folder, excludes="build/*")

    def layout(self) -> None:
        cmake_layout(self)

    def generate(self) -> None:
        toolchain = CMakeToolchain(self)
        for part in ("EXAMPLES", "TESTS", "BENCHMARKS", "MPI"):
            toolchain.cache_variables[f"MEMWALL_{part}"] = False
        toolchain.generate()

    def build(self) -> None:
        CMake(self).configure()

    def package(self) -> None:
        CMake(self).install()
        copy(self, "LICENSE", self.source_folder, Path(self.package_folder, "licenses"))

    def package_id(self) -> None:
        self.info.clear()

    def package_info(self) -> None:
        # CMake gets memwall's own package file, since that also makes memwall::compiled.
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.builddirs = ["share/cmake/memwall"]
        self.cpp_info.bindirs = []
        self.cpp_info.libdirs = []
        self.cpp_info.system_libs = ["pthread"]
