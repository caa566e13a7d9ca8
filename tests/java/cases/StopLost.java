// jdk 17-17 -Xbatch
// compiles StopLost.spin
// Thread.stop() is lost when it arrives while compiled code makes an implicit exception.
public class StopLost {
    static volatile boolean forever;
    static int[] missing;
    static volatile Object caught;

    static void spin() {
        do {
            try {
                missing[0]++;
            } catch (NullPointerException expected) {
                caught = expected;
            }
        } while (forever);
    }

    @SuppressWarnings({"deprecation", "removal"})
    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 20_000; i++) spin();
        forever = true;
        for (int round = 0; round < 150; round++) {
            Thread thread = new Thread(StopLost::spin);
            thread.setDaemon(true);
            thread.start();
            Thread.sleep(15);
            thread.stop();
            thread.join(2000);
            if (thread.isAlive()) {
                System.out.println("WRONG: the thread of round " + round + " runs on after stop()");
                System.exit(1);
            }
        }
        System.out.println("ok");
    }
}
