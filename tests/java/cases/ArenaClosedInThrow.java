// jdk 25 -Xbatch
// compiles ArenaClosedInThrow.sumOfQuotients
// The check that an arena is open moves out of a loop which catches its own exceptions. A close while one is being made goes unnoticed.
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

public class ArenaClosedInThrow {
    static long sumOfQuotients(MemorySegment divisors, int turns) {
        long sum = 0;
        for (int i = 0; i < turns; i++) {
            try {
                sum += 1000 / divisors.get(ValueLayout.JAVA_INT, (i & 0xffff) * 4L);
            } catch (ArithmeticException e) {
                sum--;
            }
        }
        return sum;
    }

    static MemorySegment divisors(Arena arena) {
        MemorySegment segment = arena.allocate(64 << 20);      // large enough for free() to unmap it
        for (int i = 1; i <= 0xffff; i += 2) segment.setAtIndex(ValueLayout.JAVA_INT, i, i);
        return segment;
    }

    public static void main(String[] args) throws Exception {
        try (Arena arena = Arena.ofShared()) {
            MemorySegment segment = divisors(arena);
            for (int n = 0; n < 8000; n++) sumOfQuotients(segment, 20);
        }
        for (int round = 0; round < 20; round++) {
            Arena arena = Arena.ofShared();
            MemorySegment segment = divisors(arena);
            Thread reader = new Thread(() -> {
                try {
                    sumOfQuotients(segment, Integer.MAX_VALUE);
                } catch (IllegalStateException closed) {
                    // as it should be
                }
            });
            reader.start();
            Thread.sleep(20);
            arena.close();
            reader.join(10_000);
            if (reader.isAlive()) {
                System.out.println("FAILED: the reader of round " + round + " reads on after close()");
                System.exit(1);
            }
        }
        System.out.println("ok");
    }
}
