// jdk 21 -Xbatch
// compiles HalfFloatNaN.half
// For a NaN with a payload, every tier must give the bits that the F16C instructions give.
public class HalfFloatNaN {
    static short half(float f) { return Float.floatToFloat16(f); }
    static int whole(short s) { return Float.floatToRawIntBits(Float.float16ToFloat(s)); }
    public static void main(String[] args) {
        float nan = Float.intBitsToFloat(0x7fc00123);
        short first = half(nan); int second = whole((short) 0x7c01);
        for (int i = 0; i < 50_000; i++) {
            if (half(nan) != first || whole((short) 0x7c01) != second) {
                System.out.printf("WRONG at call %d: %x and %x became %x and %x%n", i, first, second, half(nan), whole((short) 0x7c01));
                System.exit(1);
            }
        }
        System.out.println("ok");
    }
}
