// jdk 21 -Xbatch -Xlog:deoptimization=debug:file=traps.log::filecount=0 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Shapes$Square::area
// compiles Shapes$Square.area
// HotSpot never marks an interface's invokespecial as resolved, so while the nest's host is not loaded the link stays open and every call traps.
public class SuperOfInterface implements Shapes.Square {
    static void call(Shapes.Square s) {
        for (int i = 0; i < 30_000; i++) s.area(i);
    }
    public static void main(String[] args) {
        harness.Traps.requireAnEnd(() -> call(new SuperOfInterface()));
        System.out.println("ok");
    }
}

class Shapes {
    interface Shape { default int area(int x) { return x * x; } }
    interface Square extends Shape { default int area(int x) { return Shape.super.area(x) + 1; } }
}
