// jdk 21 -Xbatch -Xlog:deoptimization=debug:file=traps.log::filecount=0 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,LateLinkPlugin::applyAsInt
// compiles LateLinkPlugin.applyAsInt
// A class takes long to load, and a few threads wait for it in turn. That uses up the link's bets, and the code traps for ever after.
import java.util.concurrent.*;
import java.util.function.IntUnaryOperator;

public class LateLink {
    static final CountDownLatch download = new CountDownLatch(1);
    static class Loader extends ClassLoader {
        Loader() { super(null); }
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            try {
                if (name.equals("LateLinkHelper")) download.await();
                byte[] bytes = LateLink.class.getResourceAsStream(name + ".class").readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (Exception e) { throw new ClassNotFoundException(name, e); }
        }
    }
    static void call(IntUnaryOperator plugin, int x) {
        for (int i = 0; i < 100_000; i++) plugin.applyAsInt(x);
    }
    public static void main(String[] args) throws Exception {
        var constructor = new Loader().loadClass("LateLinkPlugin").getDeclaredConstructor();
        constructor.setAccessible(true);
        var plugin = (IntUnaryOperator) constructor.newInstance();
        for (int i = 0; i < 10; i++) {
            call(plugin, 1);
            Thread thread = new Thread(() -> plugin.applyAsInt(-1));
            thread.start();
            while (thread.getState() == Thread.State.RUNNABLE) Thread.sleep(1);
        }
        call(plugin, 1);
        download.countDown();
        harness.Traps.requireAnEnd(() -> call(plugin, -1));
        System.out.println("ok");
    }
}

class LateLinkPlugin implements IntUnaryOperator {
    public int applyAsInt(int x) { return x < 0 ? LateLinkHelper.negate(x) : x; }
}

class LateLinkHelper {
    static int negate(int x) { return -x; }
}
