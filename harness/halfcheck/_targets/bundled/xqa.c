/* TensorRT-LLM's mha_stdheaders.cuh. Its host build takes min and max from std, which return the
 * first operand unless the second is strictly better. Its own, for NVRTC, return the second. */
#include "common.h"

#if defined(GENERATE_CUBIN) || defined(__CUDA_ARCH__)
static inline float smaller(float a, float b) { return a < b ? a : b; }
static inline float larger(float a, float b) { return a > b ? a : b; }
#define LARGEST_INT 2147483647
#define LOWEST_FLOAT (-3.40282347e38f)
#else
#include <float.h>
#include <limits.h>

static inline float smaller(float a, float b) { return b < a ? b : a; }
static inline float larger(float a, float b) { return a < b ? b : a; }
#define LARGEST_INT INT_MAX
#define LOWEST_FLOAT (-FLT_MAX)
#endif
