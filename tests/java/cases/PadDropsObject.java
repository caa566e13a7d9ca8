// jdk 17 -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,PadDropsObject::*
// compiles PadDropsObject.work
// A call throws for the first time, under a finally. The state loses the objects that no error's handler needs, but a catch reads one.
public class PadDropsObject {
    static int attempts;

    static final class Box {
        int value;
    }

    static void check(int i) {
        if (i < 0) throw new IllegalStateException();
    }

    static int work(int i) {
        Box box = new Box();
        box.value = i;
        try {
            check(i);
        } catch (IllegalStateException e) {
            return -box.value;
        } finally {
            attempts++;
        }
        return box.value;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 100_000; i++) work(i);
        if (work(-7) != 7) throw new AssertionError();
        System.out.println("ok");
    }
}
