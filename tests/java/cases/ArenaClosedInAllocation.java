// jdk 25 -Xbatch -XX:-UseTLAB
// compiles ArenaClosedInAllocation.sum
// The check that an arena is open moves out of a loop which allocates. A close while the VM allocates goes unnoticed.
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

public class ArenaClosedInAllocation {
    static Object last;

    static long sum(MemorySegment numbers, int turns) {
        long sum = 0;
        for (int i = 0; i < turns; i++) {
            sum += numbers.get(ValueLayout.JAVA_INT, (i & 0xffff) * 4L);
            last = new long[64];
        }
        return sum;
    }

    static MemorySegment numbers(Arena arena) {
        MemorySegment segment = arena.allocate(64 << 20);      // large enough for free() to unmap it
        for (int i = 1; i <= 0xffff; i += 2) segment.setAtIndex(ValueLayout.JAVA_INT, i, i);
        return segment;
    }

    public static void main(String[] args) throws Exception {
        try (Arena arena = Arena.ofShared()) {
            MemorySegment segment = numbers(arena);
            for (int n = 0; n < 8000; n++) sum(segment, 20);
        }
        for (int round = 0; round < 20; round++) {
            Arena arena = Arena.ofShared();
            MemorySegment segment = numbers(arena);
            Thread reader = new Thread(() -> {
                try {
                    sum(segment, Integer.MAX_VALUE);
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
