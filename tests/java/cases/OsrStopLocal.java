// jdk 17-17 -Xbatch
// compiles Stopped.spin
// An old compiler's `try { for (;;) n++; } finally { seen = name; }`. The OSR entry drops the locals that only the finally reads, so after Thread.stop() it finds null.

public class OsrStopLocal {
    static final String TEXT = """
            class Stopped 49
            method public static spin:(Ljava/lang/String;)V
              iconst_0 | istore_1
              loop: | iinc 1 1 | goto loop
              handler: | astore_2 | jsr sub | aload_2 | athrow
              sub: | astore_3 | aload_0 | putstatic OsrStopLocal.seen:Ljava/lang/String; | ret 3
              catch loop handler handler
            """;
    static volatile String seen = "nothing";

    @SuppressWarnings({"deprecation", "removal"})
    public static void main(String[] args) throws Exception {
        var spin = Assembled.method(TEXT, "spin");
        Thread thread = new Thread(() -> {
            try {
                spin.invoke(null, "kept");
            } catch (ReflectiveOperationException stopped) {
            }
        });
        thread.setDaemon(true);
        thread.start();
        Thread.sleep(1500);
        thread.stop();
        thread.join(5000);
        if (!"kept".equals(seen)) throw new AssertionError("the finally saw " + seen);
        System.out.println("ok");
    }
}
