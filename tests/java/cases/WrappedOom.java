// jdk 17 -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,WrappedOom::work -XX:CompileCommand=dontinline,WrappedOom::grow
// compiles WrappedOom.work
// An inlined handler turns an OutOfMemoryError into another exception, whose handler in the caller reads a virtual object.
public class WrappedOom {
    static final class Box {
        int value;
    }

    static long[] buffer;

    static void grow(int length) {
        buffer = new long[length];
    }

    static void reserve(int length) {
        try {
            grow(length);
        } catch (OutOfMemoryError e) {
            throw new IllegalStateException(e);
        }
    }

    static int work(int length) {
        Box box = new Box();
        box.value = length;
        try {
            reserve(length);
        } catch (IllegalStateException e) {
            return -box.value;
        }
        return box.value;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 100_000; i++) work(i & 3);
        if (work(Integer.MAX_VALUE) != -Integer.MAX_VALUE) throw new AssertionError();
        System.out.println("ok");
    }
}
