/* Stand-in for machines without a CUDA toolkit. */
#include <cuda_runtime.h>
