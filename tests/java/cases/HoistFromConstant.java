// jdk 17 -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,HoistFromConstant::sum
// compiles HoistFromConstant.sum
// Any constant is taken to have the field that is read from it. The load leaves a loop, and the == that proved its cast stays behind.
public class HoistFromConstant {
    static class Size { int value = 1; }
    static class Shape { Size size = new Size(); }
    /** Has a number where a Shape has its reference. */
    static class Marker { int bits = 0x7ffffff1; }
    record Query(Object key) {}

    static final Object NONE = new Marker();

    static int sizeIfSame(Object key, Shape shape) {
        return key == shape ? ((Shape) key).size.value : 0;
    }

    static int sum(Shape[] shapes) {
        Query query = new Query(NONE);
        int sum = 0;
        for (Shape shape : shapes) sum += sizeIfSame(query.key, shape);
        return sum;
    }

    public static void main(String[] args) {
        Shape one = new Shape();
        Shape[] shapes = {one, one, one, one, one, one, one, new Shape()};
        for (int i = 0; i < 300_000; i++) sizeIfSame(one, shapes[i & 7]);
        for (int i = 0; i < 30_000; i++) if (sum(shapes) != 0) throw new AssertionError();
        System.out.println("ok");
    }
}
