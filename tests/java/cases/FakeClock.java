// jdk 21 -Xbatch
// compiles FakeClock.now
// An agent gives the native System.currentTimeMillis a body, as mocking tools do. It is no intrinsic then, but its annotation stays.
import harness.Agent;
import java.io.*;
import java.nio.ByteBuffer;
import java.util.*;

public class FakeClock {
    static long now() { return System.currentTimeMillis(); }

    /** The class file, with `return 1L` as the body of this native method. */
    static byte[] withBody(byte[] old, String method) {
        ByteBuffer in = ByteBuffer.wrap(old);
        var texts = new HashMap<String, Integer>();
        int count = in.position(8).getChar();
        for (int i = 1; i < count; i++) {
            int tag = in.get();
            int size = switch (tag) { case 1 -> in.getChar(); case 5, 6 -> 8; case 7, 8, 16 -> 2; case 15 -> 3; default -> 4; };
            if (tag == 1) texts.put(new String(old, in.position(), size), i);
            in.position(in.position() + size);
            if (tag == 5 || tag == 6) i++;
        }
        int at = in.position();
        while (in.getChar(at) != 0x109 || in.getChar(at + 2) != texts.get(method) || in.getChar(at + 4) != texts.get("()J")) at++;
        ByteBuffer out = ByteBuffer.allocate(old.length + 20).put(old, 0, at + 6).putChar(at, (char) 9);
        out.putChar((char) (in.getChar(at + 6) + 1)).putChar((char) (int) texts.get("Code")).putInt(14);
        out.putChar((char) 2).putChar((char) 0).putInt(2).put((byte) 0x0a).put((byte) 0xad).putInt(0);
        return out.put(old, at + 8, old.length - at - 8).array();
    }

    public static void main(String[] args) throws Exception {
        Agent.redefine(System.class, withBody(Agent.classFileOf(System.class), "currentTimeMillis"));
        for (int i = 0; i < 100_000; i++) {
            long time = now();
            if (time != 1) throw new AssertionError("at " + i + ": " + time);
        }
        System.out.println("ok");
    }
}
