/* Stand-ins for the integer and bit-cast intrinsics that CUDA has only on the device. */
inline unsigned __umulhi(unsigned hc_a, unsigned hc_b) { return (unsigned)((unsigned long long)hc_a * hc_b >> 32); }
inline int __mulhi(int hc_a, int hc_b) { return (int)((long long)hc_a * hc_b >> 32); }
inline unsigned long long __umul64hi(unsigned long long hc_a, unsigned long long hc_b) { return (unsigned __int128)hc_a * hc_b >> 64; }
inline long long __mul64hi(long long hc_a, long long hc_b) { return (__int128)hc_a * hc_b >> 64; }
inline int __clz(int hc_x) { return hc_x ? __builtin_clz(hc_x) : 32; }
inline int __clzll(long long hc_x) { return hc_x ? __builtin_clzll(hc_x) : 64; }
inline int __popc(unsigned hc_x) { return __builtin_popcount(hc_x); }
inline unsigned __float_as_uint(float hc_x) { return hc::from_bits<unsigned>(hc_x); }
inline int __float_as_int(float hc_x) { return hc::from_bits<int>(hc_x); }
inline float __uint_as_float(unsigned hc_x) { return hc::from_bits<float>(hc_x); }
inline float __int_as_float(int hc_x) { return hc::from_bits<float>(hc_x); }
