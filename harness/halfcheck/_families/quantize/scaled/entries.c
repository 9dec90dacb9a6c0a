#include "../converted.c"
