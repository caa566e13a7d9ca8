// jdk 25 -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,ArenaClosedInCopy::read
// compiles ArenaClosedInCopy.read
// An array's allocation moves down to the copy that fills it, past the one check that an arena is open. A close meanwhile goes unnoticed.
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

public class ArenaClosedInCopy {
    static final byte[] SMALL = new byte[16], LARGE = new byte[16 << 20];
    static byte[] last;

    static int read(MemorySegment numbers, byte[] from) {
        byte[] copy = new byte[from.length];
        int first = numbers.get(ValueLayout.JAVA_BYTE, 0);
        System.arraycopy(from, 0, copy, 0, from.length);
        last = copy;
        return first + numbers.get(ValueLayout.JAVA_BYTE, 8);
    }

    static MemorySegment numbers(Arena arena) {
        return arena.allocate(40 << 20).fill((byte) 1);      // large enough for free() to unmap it
    }

    static volatile Throwable failure;

    public static void main(String[] args) throws Exception {
        try (Arena arena = Arena.ofShared()) {
            MemorySegment segment = numbers(arena);
            for (int n = 0; n < 30_000; n++) read(segment, SMALL);
        }
        for (int round = 0; round < 30; round++) {
            Arena arena = Arena.ofShared();
            MemorySegment segment = numbers(arena);
            Thread reader = new Thread(() -> {
                try {
                    while (true) read(segment, LARGE);
                } catch (IllegalStateException closed) {
                    // as it should be
                } catch (Throwable other) {
                    failure = other;
                }
            });
            reader.start();
            Thread.sleep(20);
            arena.close();
            reader.join();
            if (failure != null) {
                System.out.println("FAILED: round " + round + " read freed memory: " + failure);
                System.exit(1);
            }
        }
        System.out.println("ok");
    }
}
