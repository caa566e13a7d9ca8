package scenarios;

import harness.Vm;
import java.lang.reflect.Executable;
import java.lang.reflect.Modifier;
import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import jdk.internal.access.SharedSecrets;
import jdk.internal.reflect.ConstantPool;

/** {@code World STRIDE MODULE_OR_JAR...} has the server compile each method of every STRIDEth class in those. */
public final class World {
    public static void main(String[] args) throws Exception {
        int stride = Integer.parseInt(args[0]), methods = 0, compiled = 0;
        for (String module : List.of(args).subList(1, args.length)) {
            List<String> names = classesOf(module);
            for (int index = 0; index < names.size(); index += stride) {
                for (Executable method : methodsOf(names.get(index))) {
                    methods++;
                    if (Vm.compileOnce(method)) {
                        compiled++;
                    } else {
                        System.out.println("no code for " + method);
                    }
                }
            }
        }
        System.out.println(compiled + " of " + methods + " methods compiled");
        System.exit(methods > 0 && (methods - compiled) * 1000L < methods ? 0 : 1);
    }

    static List<String> classesOf(String module) throws Exception {
        Path root = module.endsWith(".jar") ? FileSystems.newFileSystem(Path.of(module)).getPath("/")
                : FileSystems.getFileSystem(URI.create("jrt:/")).getPath("modules", module);
        try (Stream<Path> files = Files.walk(root)) {
            return files.map(file -> root.relativize(file).toString())
                    .filter(name -> name.endsWith(".class") && !name.equals("module-info.class"))
                    .map(name -> name.substring(0, name.length() - ".class".length()).replace('/', '.')).sorted().toList();
        }
    }

    static List<Executable> methodsOf(String name) {
        List<Executable> methods = new ArrayList<>();
        try {
            Class<?> type = Class.forName(name);
            resolveClasses(SharedSecrets.getJavaLangAccess().getConstantPool(type));
            methods.addAll(List.of(type.getDeclaredMethods()));
            methods.addAll(List.of(type.getDeclaredConstructors()));
        } catch (ClassNotFoundException | Error e) {
            System.out.println("cannot initialise " + name + ": " + e);
        }
        methods.removeIf(method -> (method.getModifiers() & (Modifier.ABSTRACT | Modifier.NATIVE)) != 0);
        return methods;
    }

    /** Or the code would end at the first mention of each. */
    static void resolveClasses(ConstantPool pool) {
        for (int index = 1; index < pool.getSize(); index++) {
            try {
                Class<?> type = pool.getClassAt(index);
                Class.forName(type.getName(), true, type.getClassLoader());
            } catch (IllegalArgumentException | ClassNotFoundException | Error e) {
                // It is another kind of constant, or a class that cannot be used here.
            }
        }
    }
}
