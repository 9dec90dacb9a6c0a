/* Stand-in: headers include this one for __half. */
#include <cuda_bf16.h>
#include <cuda_fp16.h>
/* Left undefined, these would count as 0 in an #if. This way it doesn't compile. */
#define CUBLAS_VERSION hc_needs_cublas()
#define CUBLAS_VER_MAJOR hc_needs_cublas()
#define CUBLAS_VER_MINOR hc_needs_cublas()
