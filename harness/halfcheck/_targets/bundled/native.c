/* The compiler's own _Float16. Each cast ends any excess precision. */
#include "common.h"

#ifndef __FLT16_MAX__
#error "this compiler has no _Float16"
#endif
