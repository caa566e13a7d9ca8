// jdk 17 -Xbatch
// compiles CompressRereads.encode
// The kernel tests 16 chars, and then reads the upper 8 again to pack them. If another thread writes one between, a byte comes out that no char stood for.
import java.nio.*;
import java.nio.charset.*;
import java.util.Arrays;

public class CompressRereads {
    static volatile boolean done;
    static final CharsetEncoder ASCII = StandardCharsets.US_ASCII.newEncoder();

    static int encode(CharBuffer from, ByteBuffer to) {
        ASCII.reset().encode(from.clear(), to.clear(), true);
        return to.position();
    }

    public static void main(String[] args) throws Exception {
        char[] chars = new char[16];
        byte[] bytes = new byte[16];
        Arrays.fill(chars, 'a');
        CharBuffer from = CharBuffer.wrap(chars);
        ByteBuffer to = ByteBuffer.wrap(bytes);
        for (int i = 0; i < 30_000; i++) encode(from, to);
        Thread writer = new Thread(() -> {
            while (!done) chars[12] ^= 0x100;
        });
        writer.setDaemon(true);
        writer.start();
        for (int i = 0; i < 20_000_000; i++) {
            if (encode(from, to) > 12 && bytes[12] != 'a') throw new AssertionError("US-ASCII gave the byte " + bytes[12] + ", in call " + i);
        }
        done = true;
        System.out.println("ok");
    }
}
