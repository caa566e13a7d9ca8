// jdk 25 -Xbatch -XX:+UseCompactObjectHeaders -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,CloneTiny$Shape::copy
// compiles CloneTiny$Shape.copy
// With compact headers an object without fields has 8 bytes. Zeroing its clone wipes the end of the object before it.
public class CloneTiny {
    static class Shape implements Cloneable {
        Object copy() throws CloneNotSupportedException {
            return super.clone();
        }
    }

    static class Dot extends Shape {}

    static long[] before;

    public static void main(String[] args) throws Exception {
        Shape[] shapes = {new Shape(), new Dot()};
        for (int i = 0; i < 200_000; i++) {
            before = new long[] {42};
            shapes[i & 1].copy();
            if (before[0] != 42) throw new AssertionError("turn " + i + ": the array before the clone holds " + before[0]);
        }
        System.out.println("ok");
    }
}
