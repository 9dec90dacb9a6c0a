/* Stand-ins for the integer and bit-cast intrinsics that CUDA has only on the device. */
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned)((unsigned long long)a * b >> 32); }
inline int __mulhi(int a, int b) { return (int)((long long)a * b >> 32); }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }
inline long long __mul64hi(long long a, long long b) { return (__int128)a * b >> 64; }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline unsigned __float_as_uint(float x) { return hc::from_bits<unsigned>(x); }
inline int __float_as_int(float x) { return hc::from_bits<int>(x); }
inline float __uint_as_float(unsigned x) { return hc::from_bits<float>(x); }
inline float __int_as_float(int x) { return hc::from_bits<float>(x); }
