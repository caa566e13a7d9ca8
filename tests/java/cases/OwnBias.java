// jdk 17-17 -Xbatch -XX:+UseBiasedLocking -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,OwnBias::bump
// compiles OwnBias.bump
// Revoking the thread's own bias counts the lock that is being entered as held, so it becomes recursive and is never released.
public class OwnBias {
    static class Fresh {}

    static int count;

    static void bump(Object lock) {
        synchronized (lock) {
            count++;
        }
    }

    static void bias(Object lock) {
        synchronized (lock) {
            count++;
        }
    }

    public static void main(String[] args) {
        Object hashed = new Object();
        hashed.hashCode();
        for (int i = 0; i < 50_000; i++) bump(hashed);
        Object lock = new Fresh();
        bias(lock);
        bump(lock);
        if (Thread.holdsLock(lock)) throw new AssertionError("the lock is still held");
        System.out.println("ok");
    }
}
