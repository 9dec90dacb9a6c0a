#include "../scaling/converted.c"
