import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Starts another JVM. The first argument says whether it hands on its own flags, as harnesses do, and how. */
public class Parent {
    public static void main(String[] args) throws Exception {
        List<String> flags = ManagementFactory.getRuntimeMXBean().getInputArguments();
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
        if (args[0].equals("same-flags")) command.addAll(flags);
        if (args[0].equals("flags-in-file")) command.add("@" + Files.write(Path.of("flags"), flags));
        command.addAll(List.of(args).subList(1, args.length));
        System.exit(new ProcessBuilder(command).inheritIO().start().waitFor());
    }
}
