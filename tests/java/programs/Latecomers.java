package programs;

import programs.Assumptions.*;

/** Classes that a scenario loads once its code is compiled. They stand apart, as the harness loads a program's nested classes. */
final class Latecomers {
    static final class Bird extends Animal {
        @Override int legs() { return 2; }
    }

    record Second(int next) implements Source {}

    static final class Boat extends Vehicle {}

    static final class Twig extends Leaf {}

    static final class Child extends Childless {}

    static final class Amid implements Extra1, Extra2, Measured, Extra3, Extra4 { public int measure() { return 6; } }

    static final class Without implements Extra1, Extra2, Extra3, Extra4 {}

    static final class Special extends VirtualThreads.Plain {
        @Override int value() { return 2; }
    }
}
