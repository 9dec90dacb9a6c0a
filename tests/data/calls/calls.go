// A converter, a quantizer and a dot product. Each has the fault that its last argument names.
package calls

import (
	"math"
	"unsafe"
)

type Brain uint16

var called = map[string]bool{}
var shared []uint16
var sink byte

func widen(code uint16) float32 { return math.Float32frombits(uint32(code) << 16) }

func narrow(x float32) uint16 {
	if bits := math.Float32bits(x); x == x {
		return uint16((bits + 0x7fff + bits>>16&1) >> 16)
	}
	return 0x7fc0
}

// It returns whether to spoil the first result.
func plant[T any](x []T, name, fault string) bool {
	if len(x) > 0 && fault == "overread" {
		sink = *(*byte)(unsafe.Add(unsafe.Pointer(&x[len(x)-1]), unsafe.Sizeof(x[0])))
	}
	if len(x) > 0 && fault == "clobber" {
		*(*byte)(unsafe.Pointer(&x[0])) ^= 1
	}
	if fault != "first" || called[name] {
		return false
	}
	called[name] = true
	return true
}

func done(count, values, width int, fault string) int {
	if fault == "long" && count*values > 150000 {
		return count - count%2
	} else if fault == "tail" {
		return count - count%width
	}
	return count
}

func convert(x []float32, y []uint16, fault string) {
	for i := range x[:done(len(x), 1, 8, fault)] {
		y[i] = narrow(x[i])
	}
	if plant(x, "convert", fault) {
		y[0] = 0
	}
}

func quantize(x []float32, scales []uint8, y []int8, fault string) {
	for i := range scales[:done(len(scales), 32, 4, fault)] {
		scales[i] = 0
		for _, value := range x[32*i:][:32] {
			if own := uint8(math.Float32bits(value) >> 23); own > scales[i] {
				scales[i] = own
			}
		}
		for k, value := range x[32*i:][:32] {
			code := math.RoundToEven(math.Ldexp(float64(value), 133-int(scales[i])))
			y[32*i+k] = int8(math.Max(-127, math.Min(127, code)))
		}
	}
	if plant(x, "quantize", fault) {
		y[0], y[1] = 7, 7
	}
}

func dot(a, b []uint16, fault string) float32 {
	sum := 0.0
	for i := range a[:done(len(a), 1, 8, fault)] {
		sum += float64(widen(a[i])) * float64(widen(b[i]))
	}
	if plant(a, "dot", fault) {
		return 7
	}
	return float32(sum)
}

func returnsShared(x []float32) []uint16 {
	if len(shared) < len(x) {
		shared = make([]uint16, len(x))
	}
	convert(x, shared, "")
	return shared[:len(x)]
}

func addOverlapping(dst, a, b []uint16) {
	for pass := 0; pass < 2; pass++ {
		for i := pass * (len(a) - len(a)%8); i < len(a); i++ {
			dst[i] = narrow(widen(a[i]) + widen(b[i]))
		}
	}
}

func named_convert(dst []Brain, src []float32) {
	for i, value := range src {
		dst[i] = Brain(narrow(value))
	}
}

func named_widen(codes []uint16) (values []float32) {
	for _, code := range codes {
		values = append(values, widen(code))
	}
	return
}

func named_quantize(x []float32, codes []int8, scales []byte) { quantize(x, scales, codes, "") }
func named_dot(a, b []uint16, start float32, n int32) float32 { return start + dot(a[:n], b, "") }
func unclear(p []float32, q []uint16, stride, n int)          {}
