// jdk 17 -XX:-EagerJVMCI -Xss256k -XX:CompileCommand=quiet -XX:CompileCommand=exclude,BoxCacheBroken::overflow
// compiles BoxCacheBroken.sum
// A stack overflow has once struck the initialiser of Short's cache. Large values still box, but rebuilding a replaced one aborts 17, and throws OutOfMemoryError on 21 and 25.
public class BoxCacheBroken {
    static Object kept;

    static int sum(short n, boolean keeps) {
        Short boxed = n;
        if (keeps) kept = boxed;
        return boxed + 1;
    }

    static void overflow() {
        try {
            overflow();
        } catch (StackOverflowError e) {
            kept = Short.valueOf((short) 1);
        }
    }

    public static void main(String[] args) throws Exception {
        kept = Short.valueOf((short) 1000);
        Class.forName("java.lang.Short$ShortCache", false, null);
        try {
            overflow();
            throw new AssertionError("the cache was not broken");
        } catch (NoClassDefFoundError expected) { }
        for (int round = 0; round < 200; round++) {
            for (int i = 0; i < 1000; i++) sum((short) 1000, false);
            Thread.sleep(10);
        }
        sum((short) 1000, true);
        System.out.println("ok");
    }
}
