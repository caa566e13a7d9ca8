// jdk 17 -Xbatch -Xmx3g -XX:+UseG1GC
// compiles FarElement.last
// A stable element lies 2 GiB or more into its array. HotSpot cuts the offset to an int, and reads 2 GiB before the array.
public class FarElement {
    static final int LENGTH = Integer.MAX_VALUE - 8;
    static final String TEXT = "x".repeat(LENGTH);

    static char last() { return TEXT.charAt(LENGTH - 1); }

    public static void main(String[] args) {
        for (int i = 0; i < 30_000; i++) {
            if (last() != 'x') throw new AssertionError("it read " + (int) last());
        }
        System.out.println("ok");
    }
}
