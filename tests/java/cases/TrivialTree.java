// jdk 17 -Xbatch
// compiles TrivialTree.root
// Small methods that only call each other take no nodes, and so were inlined by the million.
public class TrivialTree {
    static void m0() { m1(); m1(); m1(); }
    static void m1() { m2(); m2(); m2(); }
    static void m2() { m3(); m3(); m3(); }
    static void m3() { m4(); m4(); m4(); }
    static void m4() { m5(); m5(); m5(); }
    static void m5() { m6(); m6(); m6(); }
    static void m6() { m7(); m7(); m7(); }
    static void m7() { m8(); m8(); m8(); }
    static void m8() { m9(); m9(); m9(); }
    static void m9() { m10(); m10(); m10(); }
    static void m10() { m11(); m11(); m11(); }
    static void m11() { m12(); m12(); m12(); }
    static void m12() { m13(); m13(); m13(); }
    static void m13() { m14(); m14(); m14(); }
    static void m14() { m15(); m15(); m15(); }
    static void m15() { }
    static void root(boolean descends) { if (descends) m0(); }

    public static void main(String[] args) {
        for (int i = 0; i < 30_000; i++) root(i % 3000 == 0);
        System.out.println("ok");
    }
}
