// jdk 17 -Xbatch
// compiles InitOom$Entry.make
// A static initialiser makes many objects of its own class. The VM's slow path declines that, which is taken for a full heap.
public class InitOom {
    static int attempts;

    static final class Pair {
        final int a, b;

        Pair(int a, int b) {
            this.a = a;
            this.b = b;
        }
    }

    static final class Entry {
        static final Entry[] TABLE = new Entry[1024];
        int value;

        static {
            for (int i = 0; i < 2_000_000; i++) TABLE[i & 1023] = make(i);
        }

        static Entry make(int i) {
            Pair pair = new Pair(i, i + 1);
            try {
                Entry entry = new Entry();
                entry.value = pair.a + pair.b;
                return entry;
            } finally {
                attempts++;
            }
        }
    }

    public static void main(String[] args) {
        if (Entry.TABLE[0].value == 0) throw new AssertionError();
        System.out.println("ok");
    }
}
