// jdk 17 -Xbatch -Xss8m
// compiles MaxStack.call
// A generated method declares max_stack 65535, as ASM's visitMaxs(-1, ..) writes it. With the appendix's slot that is 65536, and the server ends the session.
import java.io.*;
import java.lang.invoke.MethodHandles;
import java.util.function.IntUnaryOperator;

public class MaxStack {
    public static class Base implements IntUnaryOperator {
        public int applyAsInt(int x) { return 0; }
    }
    static byte[] generate() throws IOException {
        var bytes = new ByteArrayOutputStream();
        var out = new DataOutputStream(bytes);
        out.writeInt(0xcafebabe); out.writeInt(52); out.writeShort(12);
        out.write(1); out.writeUTF("Roomy"); out.write(7); out.writeShort(1);
        out.write(1); out.writeUTF("MaxStack$Base"); out.write(7); out.writeShort(3);
        for (String text : new String[] {"<init>", "()V", "applyAsInt", "(I)I", "Code"}) { out.write(1); out.writeUTF(text); }
        out.write(12); out.writeShort(5); out.writeShort(6); out.write(10); out.writeShort(4); out.writeShort(10);
        out.writeShort(0x21); out.writeShort(2); out.writeShort(4); out.writeInt(0); out.writeShort(2);
        method(out, 5, 1, 0x2a, 0xb7, 0, 11, 0xb1);
        method(out, 7, Integer.getInteger("stack", 65535), 0x1b, 0x04, 0x60, 0xac);
        out.writeShort(0);
        return bytes.toByteArray();
    }
    static void method(DataOutputStream out, int name, int maxStack, int... code) throws IOException {
        out.writeShort(1); out.writeShort(name); out.writeShort(name + 1); out.writeShort(1);
        out.writeShort(9); out.writeInt(12 + code.length); out.writeShort(maxStack); out.writeShort(2); out.writeInt(code.length);
        for (int b : code) out.write(b);
        out.writeInt(0);
    }
    static int call(IntUnaryOperator f, int x) { return f.applyAsInt(x); }

    public static void main(String[] args) throws Exception {
        var f = (IntUnaryOperator) MethodHandles.lookup().defineClass(generate()).getConstructor().newInstance();
        int x = 0;
        for (int i = 0; i < 50_000; i++) x = call(f, x);
        if (x != 50_000) throw new AssertionError(x);
        System.out.println("ok");
    }
}
