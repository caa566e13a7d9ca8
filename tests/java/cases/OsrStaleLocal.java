// jdk 17 -Xbatch -XX:-TieredCompilation -XX:+UseSerialGC -Xmn8m
// refuses Stale.spin
// Only a handler that nothing can reach reads a local, which a subroutine's other caller uses for an int. The interpreter's collections skip it, but the OSR entry takes it for a reference.
import java.util.Arrays;

public class OsrStaleLocal {
    static final String TEXT = """
            class Stale 49
            method public static spin:(Ljava/lang/Object;J)J
              locals 7
              iconst_0 | istore_3 | jsr sub
              aload_0 | astore_3 | jsr sub
              invokestatic java/lang/System.gc:()V
              lconst_1 | lstore 5
              loop: | lload 5 | lload 5 | lmul | lload_1 | ladd | lstore 5
              lload_1 | lconst_1 | lsub | dup2 | lstore_1 | lconst_0 | lcmp | ifgt loop
              end: | lload 5 | lreturn
              handler: | pop | aload_3 | invokevirtual java/lang/Object.hashCode:()I | i2l | lreturn
              sub: | astore 4 | ret 4
              catch loop end handler
            """;
    static volatile byte[] garbage;

    public static void main(String[] args) throws Exception {
        var spin = Assembled.method(TEXT, "spin");
        Thread litter = new Thread(() -> {
            while (true) Arrays.fill(garbage = new byte[100_000], (byte) 0x71);
        });
        litter.setDaemon(true);
        litter.start();
        for (int i = 0; i < 5; i++) spin.invoke(null, new Object(), 100_000_000L);
        System.out.println("ok");
    }
}
