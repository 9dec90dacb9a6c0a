// A converter, a quantizer and a dot product. Each has the fault that its last argument names.
const called = new Set(), shared = new Map(), one = new Float32Array(1), oneBits = new Uint32Array(one.buffer);

const widen = code => ((oneBits[0] = code << 16), one[0]);
const narrow = bits => ((bits & 0x7fffffff) > 0x7f800000 ? 0x7fc0 : (bits + 0x7fff + ((bits >>> 16) & 1)) >>> 16);
const viewOf = (Type, x, fault) => new Type(x.buffer, fault === "strides" ? 0 : x.byteOffset, x.length);

// It returns whether to spoil the first result.
function plant(x, name, fault) {
    if (fault === "clobber") x.fill(5);
    return fault === "first" && !called.has(name) && !!called.add(name);
}

function done(count, values, width, fault) {
    if (fault === "long" && count * values > 150000) return count - (count % 2);
    return fault === "tail" ? count - (count % width) : count;
}

export function convert(x, y, fault) {
    const bits = viewOf(Uint32Array, x, fault);
    for (let i = 0, n = done(x.length, 1, 8, fault); i < n; i++) y[i] = narrow(bits[i]);
    if (plant(x, "convert", fault)) y[0] = 0;
}

export function quantize(x, scales, y, fault) {
    const bits = viewOf(Uint32Array, x, fault);
    for (let i = 0, n = done(scales.length, 32, 4, fault); i < n; i++) {
        let scale = 0;
        for (let k = 32 * i; k < 32 * i + 32; k++) scale = Math.max(scale, (bits[k] >>> 23) & 255);
        scales[i] = scale;
        for (let k = 32 * i; k < 32 * i + 32; k++) y[k] = Math.max(-127, Math.min(127, x[k] * 2 ** (133 - scale) + 1.5 * 2 ** 52 - 1.5 * 2 ** 52));
    }
    if (plant(x, "quantize", fault)) y.fill(7, 0, 32);
}

export function dot(a, b, fault) {
    const codes = viewOf(Uint16Array, a, fault);
    let sum = 0;
    for (let i = 0, n = done(a.length, 1, 8, fault); i < n; i++) sum += widen(codes[i]) * widen(b[i]);
    return plant(a, "dot", fault) ? 7 : Math.fround(sum);
}

export function returnsShared(x) {
    if (!shared.has(x.length)) shared.set(x.length, new Uint16Array(x.length));
    convert(x, shared.get(x.length), "");
    return shared.get(x.length);
}

export function addOverlapping(a, b, out) {
    for (let pass = 0; pass < 2; pass++)
        for (let i = pass * (a.length - (a.length % 8)); i < a.length; i++) out[i] = ((one[0] = widen(a[i]) + widen(b[i])), narrow(oneBits[0]));
}

export const named_convert = (dst, src, fault = "") => convert(src, dst, fault);
export function named_widen(codes) { return Array.from(codes, widen); }
export function named_quantize(x, codes, scales) { quantize(x, scales, codes, ""); }
export function named_dot(a, b, c, n) { return Math.fround(c + dot(a.subarray(0, n), b, "")); }
export function unclear(u, v) {}
