"""How code under test is reached: C and C++, shared libraries, Python, executables, CUDA."""
