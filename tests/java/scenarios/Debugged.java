package scenarios;

/** Spins in a hot loop until {@link Debugger} lowers its limit. */
public final class Debugged {
    public static void main(String[] args) {
        for (int i = 0; i < 20_000; i++) {
            spin(10);
        }
        System.out.println("warm");
        System.out.println("off by " + spin(Long.MAX_VALUE));
    }

    static long spin(long turns) {
        String unused = "kept";
        long[] counts = new long[2];
        for (long turn = 0; turn < turns; turn++) {
            counts[0] += 3;
            counts[1] = step(counts[1]);
        }
        return counts[1] - 2 * counts[0];
    }

    static long step(long count) {
        return count + 6;
    }
}
