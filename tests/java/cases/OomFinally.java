// jdk 17 -Xbatch -Xmx32m -XX:+UseSerialGC
// compiles OomFinally.append
// The heap runs out in a compiled method that holds a lock and a seldom-escaping object: its catch and finally must run.
import java.util.concurrent.locks.*;

public class OomFinally {
    record Audit(long when, long user, long offset, int size) {}
    record Link(Link next, long a, long b) {}

    static final ReentrantLock LOCK = new ReentrantLock();
    static Link head;
    static Audit lastAudit;
    static int handled;

    static boolean append(int n) {
        Audit audit = new Audit(n * 3L, n >> 4, n * 32L, n);
        LOCK.lock();
        try {
            head = new Link(head, n, n);
            if (n % 512 == 0) lastAudit = audit;
            return true;
        } catch (OutOfMemoryError full) {
            head = null;
            handled++;
            return false;
        } finally {
            LOCK.unlock();
        }
    }

    static void fill() {
        for (int n = 0; append(n); n++) {}
    }

    public static void main(String[] args) {
        check(OutOfMemoryError.class != null, "");
        for (int round = 0; round < 4; round++) {
            try {
                fill();
            } catch (OutOfMemoryError escaped) {
                head = null;
                check(false, "round " + round + ": the error passed the catch; lock still held: " + LOCK.isLocked() + "; " + escaped.getMessage());
            }
        }
        check(handled == 4 && !LOCK.isLocked(), "handled " + handled);
        System.out.println("ok");
    }

    static void check(boolean holds, String what) {
        if (holds) return;
        System.out.println("FAILED: " + what);
        Runtime.getRuntime().halt(1);
    }
}
