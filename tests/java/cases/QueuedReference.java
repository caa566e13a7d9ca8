// jdk 17 -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,QueuedReference::take
// compiles QueuedReference.work
// The collector can hand a new Reference to other code, though the program has stored it nowhere. So it must never count as private.
import java.lang.ref.*;

public class QueuedReference {
    static final class Marked extends WeakReference<Object> {
        int mark;

        Marked(ReferenceQueue<Object> queue) { super(new Object(), queue); }
    }

    static ReferenceQueue<Object> queue = new ReferenceQueue<>();
    static boolean collects;

    static Object take() throws Exception {
        if (!collects) return queue;
        System.gc();
        Marked taken = (Marked) queue.remove();
        taken.mark = 7;
        return taken;
    }

    static int work() throws Exception {
        Marked reference = new Marked(queue);
        int result = (take() == reference ? 100 : 0) + reference.mark;
        Reference.reachabilityFence(reference);
        return result;
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 40_000; i++) work();
        queue = new ReferenceQueue<>();
        collects = true;
        int result = work();
        if (result != 107) throw new AssertionError(result);
        System.out.println("ok");
    }
}
