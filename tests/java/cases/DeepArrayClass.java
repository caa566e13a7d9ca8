// jdk 17 -Xbatch -XX:CompilerThreadStackSize=256
// compiles DeepArrayClass.kind
// The shim tells an array class's element class by recursion, a kilobyte of stack for each dimension. That overflows a small compiler stack.
import java.lang.reflect.Array;

public class DeepArrayClass {
    static final Object DEEP = Array.newInstance(String.class, new int[255]);

    static int kind() { return DEEP instanceof Object[] ? 1 : 0; }

    public static void main(String[] args) {
        for (int i = 0; i < 30_000; i++) if (kind() != 1) throw new AssertionError();
        System.out.println("ok");
    }
}
