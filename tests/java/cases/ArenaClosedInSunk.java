// jdk 25 -Xbatch -XX:-UseTLAB -XX:+UseSerialGC -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,ArenaClosedInSunk::read
// compiles ArenaClosedInSunk.read
// An allocation sinks between the one check that an arena is open and a later read. A close while the VM allocates goes unnoticed.
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

public class ArenaClosedInSunk {
    static class Event { long value; }
    static Event last;

    static long mix(long x, int turns) {
        for (int i = 0; i < turns; i++) x = x * 31 + (x >>> 7);
        return x;
    }

    static long read(MemorySegment numbers, int turns) {
        Event event = new Event();
        event.value = mix(numbers.get(ValueLayout.JAVA_BYTE, 0), turns);
        if ((turns & 3) != 0) return event.value;
        last = event;
        return mix(event.value, turns) + numbers.get(ValueLayout.JAVA_BYTE, 8);
    }

    static MemorySegment numbers(Arena arena) {
        return arena.allocate(40 << 20).fill((byte) 1);      // large enough for free() to unmap it
    }

    static volatile Throwable failure;

    public static void main(String[] args) throws Exception {
        try (Arena arena = Arena.ofShared()) {
            MemorySegment segment = numbers(arena);
            for (int n = 0; n < 30_000; n++) read(segment, n & 7);
        }
        for (int round = 0; round < 3; round++) {
            Arena arena = Arena.ofShared();
            MemorySegment segment = numbers(arena);
            Thread reader = new Thread(() -> {
                try {
                    while (true) read(segment, 200_000_000);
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
