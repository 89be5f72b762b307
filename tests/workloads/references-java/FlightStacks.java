import java.nio.file.Path;
import java.util.stream.Collectors;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;

/** Prints a line for each sample of Java code in a JFR file, with its time in ms and the methods on its stack. */
public class FlightStacks {
    public static void main(String[] arguments) throws Exception {
        StringBuilder out = new StringBuilder();
        for (RecordedEvent event : RecordingFile.readAllEvents(Path.of(arguments[0]))) {
            if (!event.getEventType().getName().equals("jdk.ExecutionSample") || event.getStackTrace() == null) continue;
            out.append(event.getStartTime().toEpochMilli()).append(';').append(event.getStackTrace().getFrames().stream()
                    .map(frame -> frame.getMethod().getType().getName() + "." + frame.getMethod().getName())
                    .collect(Collectors.joining(";"))).append('\n');
        }
        System.out.print(out);
    }
}
