// jdk 17 -Xbatch -Xmx256m
// compiles UnusedHugeArray.fits
// An array whose elements are never used is not allocated, so a length that the VM refuses throws nothing.
public class UnusedHugeArray {
    static boolean fits(int length) {
        try {
            return new long[length].length == length;
        } catch (OutOfMemoryError e) {
            return false;
        }
    }

    public static void main(String[] args) {
        for (int n = 0; n < 200_000; n++) {
            if (!fits(n & 15)) throw new AssertionError();
        }
        if (fits(Integer.MAX_VALUE) || fits(1 << 30)) {
            System.out.println("FAILED: an array of 8 GiB fits a heap of 256 MiB");
            System.exit(1);
        }
        System.out.println("ok");
    }
}
