// jdk 17 -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,*::work -XX:CompileCommand=dontinline,*::call
// compiles InitBarrier$Slow.work
// While one thread runs Slow's initialiser, any other thread that calls Slow.work must wait (JVMS 5.5).
public class InitBarrier {
    static int total;
    static int[] one = new int[1];
    static boolean early;

    static class Slow {
        static { exercise(); }
        static void work(int x) {
            try { total += one[x]; } catch (RuntimeException e) { total--; }
        }
    }

    static void call(int x) { Slow.work(x); }

    static void exercise() {
        for (int i = 0; i < 100_000; i++) call(0);
        for (int i = 0; i < 100_000; i++) call(i % 1000 == 0 ? 1 : 0);   // work is thrown away, and compiled again
        Thread other = new Thread(() -> call(0));
        other.start();
        try { other.join(1000); } catch (InterruptedException e) { }
        early = !other.isAlive();
    }

    public static void main(String[] args) {
        call(0);
        if (early) {
            System.out.println("WRONG: another thread ran a static method before its class was initialised");
            System.exit(1);
        }
        System.out.println("ok");
    }
}
