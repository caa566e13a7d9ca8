// jdk 17 -Xbatch
// compiles LongHandler.run
// Only C1 code has entered a handler, so neither side fetches its links ahead. Each costs a callback, and after 64 the method is refused for good.
public class LongHandler {
    int f0, f1, f2, f3, f4, f5, f6, f7, f8, f9, f10, f11, f12, f13, f14, f15, f16, f17, f18, f19, f20, f21, f22, f23, f24, f25, f26, f27, f28, f29, f30, f31, f32, f33, f34, f35;

    static void run(LongHandler h, int i) {
        try {
            if (i > 5_000 && i % 100 == 0) throw new IllegalStateException();
        } catch (IllegalStateException e) {
            h.f0++; h.f1++; h.f2++; h.f3++; h.f4++; h.f5++; h.f6++; h.f7++; h.f8++; h.f9++; h.f10++; h.f11++;
            h.f12++; h.f13++; h.f14++; h.f15++; h.f16++; h.f17++; h.f18++; h.f19++; h.f20++; h.f21++; h.f22++; h.f23++;
            h.f24++; h.f25++; h.f26++; h.f27++; h.f28++; h.f29++; h.f30++; h.f31++; h.f32++; h.f33++; h.f34++; h.f35++;
        }
    }

    public static void main(String[] args) {
        var h = new LongHandler();
        for (int i = 0; i < 40_000; i++) run(h, i);
        System.out.println("ok");
    }
}
