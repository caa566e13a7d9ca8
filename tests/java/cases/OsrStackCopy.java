// jdk 17 -Xbatch
// refuses OsrStackCopy.work
// A loop keeps a value on the operand stack. The way to it leads through the copy of a handler, whose exception is not counted, so the stack passes for empty.
public class OsrStackCopy {
    static long work(int[] cells, int rounds) {
        long total = 0;
        for (int round = 0; round < rounds; round++) {
            int i = 0;
            do {
                try { cells[i] = round; } catch (RuntimeException e) { }
            } while (++i < 2);
            int part = round + switch (round) {
                default -> {
                    int sum = 0;
                    for (int k = 0; k < 300; k++) sum += k & 1;
                    yield sum;
                }
            };
            total += part;
        }
        return total;
    }

    public static void main(String[] args) {
        long total = work(new int[2], 2000);
        if (total != 2000 * 150 + 1999 * 1000) throw new AssertionError(total);
        System.out.println("ok");
    }
}
