// jdk 17 -Xbatch -Xshare:off
// compiles ObjectInitDeopt.make
// An allocation profiler adds a call to Object's constructor. A trap in it loses `this`, which the interpreter's return reads.
import java.io.*;
import harness.Agent;
import java.lang.instrument.*;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.jar.*;

public class ObjectInitDeopt {
    public static class Counter {
        public static int count;
        public static boolean sampling;
        public static void made() { if (sampling) count++; }
    }
    static class Point { int x; Point(int x) { this.x = x; } }
    static Object last;
    static void make(int i) { last = new Point(i); }

    /** Object's class file, with "invokestatic Counter.made" before the constructor's return. */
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
        for (String text : new String[] {"ObjectInitDeopt$Counter", "made", "()V"}) { out.write(1); out.writeUTF(text); }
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
            out.putNextEntry(new JarEntry("ObjectInitDeopt$Counter.class"));
            out.write(ClassLoader.getSystemResourceAsStream("ObjectInitDeopt$Counter.class").readAllBytes());
        }
        Agent.instrumentation.appendToBootstrapClassLoaderSearch(new JarFile(jar));
        Counter.made();
        Agent.instrumentation.redefineModule(Object.class.getModule(), Set.of(Counter.class.getModule()), Map.of(), Map.of(), Set.of(), Map.of());
        Agent.instrumentation.redefineClasses(new ClassDefinition(Object.class, instrumented(Agent.classFileOf(Object.class))));
        for (int i = 0; i < 100_000; i++) make(i);
        Counter.sampling = true;
        make(0);
        System.out.println("ok");
    }
}
