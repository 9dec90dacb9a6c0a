"""Device builds: compiled by NVRTC, run through CuPy, judged on the GPU."""
