package scenarios;

/** For compiler directives. */
public final class Directed {
    static int small(int x) { return x + 1; }

    /** Too large to be inlined where it is seldom called. */
    static int large(int x) {
        for (int i = 0; i < 3; i++) x = (x * 31 + 7 ^ x >>> 3) * 17 + (x << 5 ^ x >>> 9) - (x * 13 + 5 ^ x >>> 11) * 19 + (x << 2 ^ x >>> 6);
        return x;
    }

    static int excluded(int x) { return small(x); }
    static int callsSmall(int x) { return small(x); }
    static int callsLarge(int x) { return x % 1000 == 0 ? large(x) : x; }

    public static void main(String[] args) {
        int sum = 0;
        for (int i = 0; i < 20_000; i++) sum += excluded(i) + callsSmall(i) + callsLarge(i);
        System.out.println(sum);
    }
}
