// A converter, a quantizer and a dot product. Each has the fault that its last argument names.
import java.util.*;

class Calls {
    static final Set<String> called = new HashSet<>();
    static final Map<Integer, short[]> shared = new HashMap<>();

    static float widen(short code) { return Float.intBitsToFloat(code << 16); }

    static short narrow(float x) {
        int bits = Float.floatToRawIntBits(x);
        return (short) (x != x ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >>> 16);
    }

    static boolean spoils(String name, String fault) { return fault.equals("first") && called.add(name); }

    static int done(int count, int values, int width, String fault) {
        if (fault.equals("long") && count * values > 150000) return count - count % 2;
        return fault.equals("tail") ? count - count % width : count;
    }

    static void convert(float[] x, short[] y, String fault) {
        for (int i = 0, n = done(x.length, 1, 8, fault); i < n; i++) y[i] = narrow(x[i]);
        if (fault.equals("clobber")) Arrays.fill(x, 5);
        if (spoils("convert", fault)) y[0] = 0;
    }

    static void quantize(float[] x, byte[] scales, byte[] y, String fault) {
        for (int i = 0, n = done(scales.length, 32, 4, fault); i < n; i++) {
            int power = -127;
            for (int k = 0; k < 32; k++) power = Math.max(power, Math.getExponent(x[32 * i + k]));
            scales[i] = (byte) (power + 127);
            for (int k = 0; k < 32; k++) y[32 * i + k] = (byte) Math.max(-127, Math.min(127, Math.rint(Math.scalb((double) x[32 * i + k], 6 - power))));
        }
        if (fault.equals("clobber")) Arrays.fill(x, 5);
        if (spoils("quantize", fault)) Arrays.fill(y, 0, 32, (byte) 7);
    }

    static float dot(short[] a, short[] b, String fault) {
        double sum = 0;
        for (int i = 0, n = done(a.length, 1, 8, fault); i < n; i++) sum += (double) widen(a[i]) * widen(b[i]);
        if (fault.equals("clobber")) Arrays.fill(a, (short) 5);
        return spoils("dot", fault) ? 7 : (float) sum;
    }

    static short[] returnsShared(float[] x) {
        short[] y = shared.computeIfAbsent(x.length, short[]::new);
        convert(x, y, "");
        return y;
    }

    static void addOverlapping(short[] a, short[] b, short[] out) {
        for (int pass = 0; pass < 2; pass++)
            for (int i = pass * (a.length - a.length % 8); i < a.length; i++) out[i] = narrow(widen(a[i]) + widen(b[i]));
    }

    static void named_convert(final float src[], char[] dst, short n) {
        for (int i = 0; i < n; i++) dst[i] = (char) narrow(src[i]);
    }

    static float[] named_widen(short[] codes) {
        float[] values = new float[codes.length];
        for (int i = 0; i < codes.length; i++) values[i] = widen(codes[i]);
        return values;
    }

    static void named_quantize(float[] x, byte[] codes, byte[] scales) { quantize(x, scales, codes, ""); }
    static float named_dot(short[] a, short[] b, float start, int n) { return start + dot(Arrays.copyOf(a, n), b, ""); }
    static void unclear(float[] p, short[] q, int stride, int n) {}
}
