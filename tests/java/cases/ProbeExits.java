// jdk 17-21 -Xbatch -Xmx16m -Xms16m -XX:+UseSerialGC -XX:-UseTLAB -XX:+ExitOnOutOfMemoryError -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,ProbeExits::other
// compiles ProbeExits.work
// The program never runs out of memory, but the shim's 128 KiB probe for the box caches does, and -XX:+ExitOnOutOfMemoryError ends the JVM.
public class ProbeExits {
    static Object[] ballast;
    static void other() { }
    static int work(int i) { Integer box = i; other(); return box + 1; }
    public static void main(String[] args) {
        work(1);
        Runtime r = Runtime.getRuntime();
        for (int round = 0; round < 3; round++) {
          System.gc();
          while (r.freeMemory() > 100_000) { Object[] link = new Object[4000]; link[0] = ballast; ballast = link; }
        }
        for (int i = 0; i < 30_000; i++) work(i & 63);
        ballast = null;
        System.out.println("ok");
    }
}
