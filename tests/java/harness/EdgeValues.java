package harness;

import java.util.ArrayList;
import java.util.List;

/** The inputs for common types, unless a program has its own. */
final class EdgeValues {
    @Inputs static boolean[] booleans() {
        return new boolean[] {true, false};
    }

    @Inputs static byte[] bytes() {
        return new byte[] {7, 0, -1, Byte.MIN_VALUE, Byte.MAX_VALUE};
    }

    @Inputs static short[] shorts() {
        return new short[] {7, 0, -1, 256, Short.MIN_VALUE, Short.MAX_VALUE};
    }

    @Inputs static char[] chars() {
        return new char[] {'a', 0, 0xff, 0x100, 0x8000, 0xffff};
    }

    @Inputs static int[] ints() {
        return new int[] {3, 0, 1, -1, 2, -7, 31, 32, 33, 64, 127, 128, -129, 0xffff, 0x12345678, -0x789abcdf,
            Integer.MAX_VALUE, Integer.MIN_VALUE, Integer.MIN_VALUE + 1};
    }

    @Inputs static long[] longs() {
        return new long[] {3, 0, 1, -1, -7, 63, 64, 65, Integer.MAX_VALUE, Integer.MIN_VALUE, 0x8000_0000L,
            0xffff_ffffL, 1L << 32, (1L << 53) + 1, 0x1234_5678_9abc_def0L, -0x0fed_cba9_8765_4321L,
            Long.MAX_VALUE, Long.MIN_VALUE, Long.MIN_VALUE + 1};
    }

    @Inputs static float[] floats() {
        return new float[] {1.5f, 0f, -0f, 1f, -1f, 0.1f, 0.5f, -0.5f, 0.49999997f, 2.5f, -3.75f, 0x1p24f, 0x1p31f,
            -0x1p31f, 0x1p63f, -1e30f, Float.MIN_VALUE, Float.MIN_NORMAL, Float.MAX_VALUE, Float.NaN,
            Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY};
    }

    @Inputs static double[] doubles() {
        return new double[] {1.5, 0, -0.0, 1, -1, 2, 0.1, 0.5, -0.5, 0.49999999999999994, 2.5, -3.75, Math.PI,
            0x1p31, -0x1p31 - 1, 0x1p53, 0x1p63, -0x1p63, -1e300, Double.MIN_VALUE, Double.MAX_VALUE, Double.NaN,
            Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY};
    }

    @Inputs static String[] strings() {
        return new String[] {"plain", "", "Aa", "BB", "caf\u00e9", "\u20acuro \ud83d\ude00",
            "a text that is longer than the widest vector register, and then some more", null};
    }

    @Inputs static Object[] objects() {
        return new Object[] {"text", 7, 7L, 2.5, new Object(), new int[] {1}, new long[0], new String[] {"a"},
            new Object[] {1}, new int[][] {{2}}, new ArrayList<>(List.of(1)), Thread.State.NEW, String.class, null};
    }

    @Inputs static boolean[][] booleanArrays() {
        return new boolean[][] {{true, false, false, true, true}, {}, null};
    }

    @Inputs static byte[][] byteArrays() {
        return new byte[][] {{1, -2, 127, -128, 0, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}, {-1}, {}, null};
    }

    @Inputs static short[][] shortArrays() {
        return new short[][] {{1, -2, 32767, -32768, 0}, {}, null};
    }

    @Inputs static char[][] charArrays() {
        return new char[][] {{'a', 0xffff, 0x8000, 0, 'z'}, {}, null};
    }

    @Inputs static int[][] intArrays() {
        return new int[][] {{5, -1, Integer.MAX_VALUE, 0, Integer.MIN_VALUE, 2, 9, 4, 1}, {4, 2}, {0}, {}, null};
    }

    @Inputs static long[][] longArrays() {
        return new long[][] {{5, -1, Long.MAX_VALUE, 1L << 32, Long.MIN_VALUE}, {}, null};
    }

    @Inputs static float[][] floatArrays() {
        return new float[][] {{1.5f, -0f, 1e30f, 0.1f, -1e30f}, {Float.NaN}, {}, null};
    }

    @Inputs static double[][] doubleArrays() {
        return new double[][] {{1.5, -0.0, 1e300, 0.1, -1e300}, {Double.NaN}, {}, null};
    }

    @Inputs static Object[][] objectArrays() {
        return new Object[][] {{"a", "b", 3, null, 5.0}, new String[] {"v", "w", "x", null, "z"},
            new Number[] {1, 2L, 3f, 4.0}, new Comparable<?>[] {"c", 1, 'x', null}, new int[][] {{1}, {}, null, {4}},
            {}, null};
    }
}
