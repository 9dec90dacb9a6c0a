/* Stand-in: headers include this one for __half. */
#include <cuda_fp16.h>
#include <cuda_runtime.h>
