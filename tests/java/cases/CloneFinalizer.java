// jdk 17 -Xbatch
// compiles CloneFinalizer$Resource.copy
// A clone of an object with finalize() must be finalised too.
import java.util.concurrent.atomic.AtomicInteger;

public class CloneFinalizer {
    static final AtomicInteger finalised = new AtomicInteger();

    static class Resource implements Cloneable {
        boolean counts;
        Resource copy() throws Exception { return (Resource) super.clone(); }
        @Override @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() { if (counts) finalised.incrementAndGet(); }
    }

    static Resource original = new Resource(), sink;

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 50_000; i++) sink = original.copy();
        original.counts = true;
        for (int i = 0; i < 1000; i++) sink = original.copy();
        sink = null;
        for (int i = 0; i < 50 && finalised.get() < 1000; i++) { System.gc(); Thread.sleep(100); }
        if (finalised.get() != 1000) {
            System.out.println("WRONG: " + finalised.get() + " of 1000 clones were finalised");
            System.exit(1);
        }
        System.out.println("ok");
    }
}
