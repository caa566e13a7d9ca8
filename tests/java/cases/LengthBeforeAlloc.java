// jdk 17 -Xbatch
// compiles LengthBeforeAlloc.copy
// An allocation proves that its length is below MAX_VALUE. It moves down to its copy, past a read whose range check that proof removed.
public class LengthBeforeAlloc {
    static long seen;

    static byte[] copy(byte[] from, int length, int count, long[] table) {
        byte[] to = new byte[length];
        int next = length + 1;
        long entry = next < table.length ? table[next] : 0;
        System.arraycopy(from, 0, to, 0, count);
        seen = entry;
        return to;
    }

    public static void main(String[] args) {
        byte[] from = new byte[8];
        long[] table = new long[64];
        for (int i = 0; i < 100_000; i++) copy(from, 8 + (i & 7), i & 7, table);
        try {
            copy(from, Integer.MAX_VALUE, 4, table);
            throw new AssertionError("no error");
        } catch (OutOfMemoryError expected) {
            System.out.println("ok");
        }
    }
}
