package harness;

import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Makes class files that javac would not, from text. Statements end at a line's end or at " | "; # starts a comment.
 *
 * <pre>
 * class [abstract] NAME VERSION [SUPERCLASS [INTERFACE...]]
 * field [MODIFIER...] NAME:DESCRIPTOR
 * method [MODIFIER...] NAME:DESCRIPTOR
 *   locals COUNT | LABEL: | MNEMONIC [OPERAND...] | catch FROM TO HANDLER [CLASS]
 * </pre>
 *
 * It writes no stack maps, so a class that branches must be of version 50.
 */
public final class Assembler {
    private static final List<String> MNEMONICS = List.of("""
            nop aconst_null iconst_m1 iconst_0 iconst_1 iconst_2 iconst_3 iconst_4 iconst_5 lconst_0 lconst_1 fconst_0
            fconst_1 fconst_2 dconst_0 dconst_1 bipush sipush ldc ldc_w ldc2_w iload lload fload dload aload iload_0
            iload_1 iload_2 iload_3 lload_0 lload_1 lload_2 lload_3 fload_0 fload_1 fload_2 fload_3 dload_0 dload_1
            dload_2 dload_3 aload_0 aload_1 aload_2 aload_3 iaload laload faload daload aaload baload caload saload
            istore lstore fstore dstore astore istore_0 istore_1 istore_2 istore_3 lstore_0 lstore_1 lstore_2 lstore_3
            fstore_0 fstore_1 fstore_2 fstore_3 dstore_0 dstore_1 dstore_2 dstore_3 astore_0 astore_1 astore_2 astore_3
            iastore lastore fastore dastore aastore bastore castore sastore pop pop2 dup dup_x1 dup_x2 dup2 dup2_x1
            dup2_x2 swap iadd ladd fadd dadd isub lsub fsub dsub imul lmul fmul dmul idiv ldiv fdiv ddiv irem lrem frem
            drem ineg lneg fneg dneg ishl lshl ishr lshr iushr lushr iand land ior lor ixor lxor iinc i2l i2f i2d l2i
            l2f l2d f2i f2l f2d d2i d2l d2f i2b i2c i2s lcmp fcmpl fcmpg dcmpl dcmpg ifeq ifne iflt ifge ifgt ifle
            if_icmpeq if_icmpne if_icmplt if_icmpge if_icmpgt if_icmple if_acmpeq if_acmpne goto jsr ret tableswitch
            lookupswitch ireturn lreturn freturn dreturn areturn return getstatic putstatic getfield putfield
            invokevirtual invokespecial invokestatic invokeinterface invokedynamic new newarray anewarray arraylength
            athrow checkcast instanceof monitorenter monitorexit wide multianewarray ifnull ifnonnull goto_w jsr_w
            """.strip().split("\\s+"));
    private static final int MAX_STACK = 16;

    private final ConstantPool pool = new ConstantPool();
    private final Map<String, Integer> labels = new HashMap<>();

    /** {@code Assembler FOLDER FILE...} */
    public static void main(String[] args) throws Exception {
        for (String source : List.of(args).subList(1, args.length)) {
            String text = Files.readString(Path.of(source));
            Files.write(Path.of(args[0], statements(text).get(0)[1] + ".class"), assemble(text));
        }
    }

    public static byte[] assemble(String text) {
        return new Assembler().classFile(statements(text)).toByteArray();
    }

    private static List<String[]> statements(String text) {
        return Arrays.stream(text.replaceAll("#.*", "").split("\n| \\| ")).filter(line -> !line.isBlank())
                .map(line -> line.strip().split("\\s+")).toList();
    }

    private Bytes classFile(List<String[]> statements) {
        List<String> first = new ArrayList<>(List.of(statements.get(0)));
        int flags = Modifier.PUBLIC | (first.remove("abstract") ? Modifier.ABSTRACT : 0);
        String[] header = first.toArray(String[]::new);
        Bytes body = new Bytes().u2(flags).u2(pool.type(header[1]))
                .u2(pool.type(header.length > 3 ? header[3] : "java/lang/Object"))
                .list(Arrays.stream(header).skip(4).map(name -> new Bytes().u2(pool.type(name))).toList());
        List<Bytes> fields = new ArrayList<>(), methods = new ArrayList<>();
        for (int start = 1, end; start < statements.size(); start = end) {
            end = start + 1;
            while (end < statements.size() && !statements.get(end)[0].matches("field|method")) {
                end++;
            }
            String[] words = statements.get(start);
            if (words[0].equals("field")) {
                fields.add(member(words).u2(0));
            } else {
                methods.add(member(words).u2(1).u2(pool.utf8("Code")).sized(code(statements.subList(start + 1, end))));
            }
        }
        body.list(fields).list(methods).add(pool.classAttributes());
        return new Bytes().u4(0xcafebabeL).u2(0).u2(Integer.parseInt(header[2])).add(pool.bytes()).add(body);
    }

    private Bytes member(String[] words) {
        int flags = 0;
        try {
            for (int i = 1; i < words.length - 1; i++) {
                flags |= Modifier.class.getField(words[i].toUpperCase(Locale.ROOT)).getInt(null);
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException(String.join(" ", words), e);
        }
        String[] parts = words[words.length - 1].split(":", 2);
        return new Bytes().u2(flags).u2(pool.utf8(parts[0])).u2(pool.utf8(parts[1]));
    }

    private Bytes code(List<String[]> statements) {
        labels.clear();
        // The first pass only finds the labels.
        pass(statements);
        return pass(statements);
    }

    private Bytes pass(List<String[]> statements) {
        Bytes code = new Bytes();
        List<Bytes> handlers = new ArrayList<>();
        int locals = 8;
        for (String[] words : statements) {
            if (words[0].endsWith(":")) {
                labels.put(words[0].replace(":", ""), code.size());
            } else if (words[0].equals("locals")) {
                locals = Integer.parseInt(words[1]);
            } else if (words[0].equals("catch")) {
                handlers.add(new Bytes().u2(label(words[1])).u2(label(words[2])).u2(label(words[3]))
                        .u2(words.length > 4 ? pool.type(words[4]) : 0));
            } else {
                instruction(code, words[0], Arrays.copyOfRange(words, 1, words.length));
            }
        }
        return new Bytes().u2(MAX_STACK).u2(locals).sized(code).list(handlers).u2(0);
    }

    private int label(String name) {
        return labels.getOrDefault(name, 0);
    }

    private void instruction(Bytes code, String mnemonic, String[] operands) {
        int start = code.size();
        code.u1(opcode(mnemonic));
        switch (mnemonic) {
            case "wide" -> {
                code.u1(opcode(operands[0]));
                Arrays.stream(operands).skip(1).forEach(number -> code.u2(Integer.parseInt(number)));
            }
            case "sipush" -> code.u2(Integer.parseInt(operands[0]));
            case "ldc" -> code.u1(constant(operands));
            case "ldc_w", "ldc2_w" -> code.u2(constant(operands));
            case "goto_w", "jsr_w" -> code.u4(label(operands[0]) - start);
            case "getstatic", "putstatic", "getfield", "putfield" -> code.u2(pool.member(9, operands[0]));
            case "invokevirtual", "invokespecial", "invokestatic" -> code.u2(pool.member(10, operands[0]));
            case "invokeinterface" -> code.u2(pool.member(11, operands[0])).u1(Integer.parseInt(operands[1])).u1(0);
            case "invokedynamic" -> code.u2(pool.dynamic(18, operands[0], operands[1])).u2(0);
            case "new", "anewarray", "checkcast", "instanceof" -> code.u2(pool.type(operands[0]));
            default -> {
                if (mnemonic.matches("if.*|goto|jsr")) {
                    code.u2(label(operands[0]) - start);
                } else {
                    Arrays.stream(operands).forEach(number -> code.u1(Integer.parseInt(number)));
                }
            }
        }
    }

    private int constant(String[] operands) {
        return pool.constant(operands[0], Arrays.copyOfRange(operands, 1, operands.length));
    }

    private static int opcode(String mnemonic) {
        if (!MNEMONICS.contains(mnemonic)) {
            throw new IllegalArgumentException("no bytecode is called " + mnemonic);
        }
        return MNEMONICS.indexOf(mnemonic);
    }
}
