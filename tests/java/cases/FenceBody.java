// jdk 17 -Xbatch
// compiles FenceBody.use
// A tracing agent adds a call to Reference.reachabilityFence, which is no intrinsic in HotSpot. Compiled code drops that call.
import java.io.*;
import harness.Agent;
import java.lang.instrument.*;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.jar.*;

public class FenceBody {
    public static class Counter {
        public static int count;
        public static void called() { count++; }
    }
    static void use(Object object) { Reference.reachabilityFence(object); }

    /** Reference's class file, with "invokestatic Counter.called" before the return of its only empty method. */
    static byte[] instrumented(byte[] old) throws IOException {
        ByteBuffer in = ByteBuffer.wrap(old);
        int count = in.getShort(8);
        in.position(10);
        for (int i = 1; i < count; i++) {
            int tag = in.get();
            int size = switch (tag) { case 1 -> in.getShort(); case 5, 6 -> 8; case 7, 8, 16 -> 2; case 15 -> 3; default -> 4; };
            in.position(in.position() + size);
            if (tag == 5 || tag == 6) i++;
        }
        int end = in.position(), at = end;
        // max_stack 0, max_locals 1, code_length 1, return
        byte[] body = {0, 0, 0, 1, 0, 0, 0, 1, (byte) 0xb1};
        while (!java.util.Arrays.equals(old, at, at + 9, body, 0, 9)) at++;
        var bytes = new ByteArrayOutputStream();
        var out = new DataOutputStream(bytes);
        out.write(old, 0, 8); out.writeShort(count + 6); out.write(old, 10, end - 10);
        for (String text : new String[] {"FenceBody$Counter", "called", "()V"}) { out.write(1); out.writeUTF(text); }
        out.write(7); out.writeShort(count);
        out.write(12); out.writeShort(count + 1); out.writeShort(count + 2);
        out.write(10); out.writeShort(count + 3); out.writeShort(count + 4);
        out.write(old, end, at - 4 - end);
        out.writeInt(16); out.writeShort(0); out.writeShort(1); out.writeInt(4);
        out.write(0xb8); out.writeShort(count + 5); out.write(0xb1); out.writeInt(0);
        int next = at + in.getInt(at - 4);
        out.write(old, next, old.length - next);
        return bytes.toByteArray();
    }

    public static void main(String[] args) throws Exception {
        File jar = File.createTempFile("boot", ".jar");
        jar.deleteOnExit();
        try (var out = new JarOutputStream(new FileOutputStream(jar))) {
            out.putNextEntry(new JarEntry("FenceBody$Counter.class"));
            out.write(ClassLoader.getSystemResourceAsStream("FenceBody$Counter.class").readAllBytes());
        }
        Agent.instrumentation.appendToBootstrapClassLoaderSearch(new JarFile(jar));
        Counter.called();
        Agent.instrumentation.redefineModule(Object.class.getModule(), Set.of(Counter.class.getModule()), Map.of(), Map.of(), Set.of(), Map.of());
        Agent.instrumentation.redefineClasses(new ClassDefinition(Reference.class, instrumented(Agent.classFileOf(Reference.class))));
        int before = Counter.count;
        for (int i = 0; i < 100_000; i++) use(args);
        int seen = Counter.count - before;
        if (seen < 100_000) throw new AssertionError("the agent saw " + seen + " of 100000 calls");
        System.out.println("ok");
    }
}
