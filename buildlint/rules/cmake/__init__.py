"""What newer releases of CMake refuse."""
