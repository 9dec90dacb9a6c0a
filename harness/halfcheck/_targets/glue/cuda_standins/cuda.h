/* Stand-in for machines without a CUDA toolkit: the version that the stand-ins follow. */
#ifndef __cuda_cuda_h__
#define __cuda_cuda_h__
#include <stdint.h>
#include <stdlib.h> /* in C++ it decides whether abs() of a float is an int */
#define CUDA_VERSION 13000
#endif
