import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;

/**
 * Kafka's own Streams application, share consumer and admin client: BOOTSTRAP STATE_FOLDER. It
 * answers each line of its input with "done ...", and prints "read GROUP VALUE" for each record.
 */
public class KafkaApplication {
    static String bootstrap, folder;
    static Admin admin;

    static Properties settings() {
        Properties settings = new Properties();
        settings.put("bootstrap.servers", bootstrap);
        return settings;
    }

    static AutoCloseable streams(String group, String topic) {
        Properties settings = settings();
        settings.put("application.id", group);
        settings.put("group.protocol", "streams");
        settings.put("commit.interval.ms", "100");
        settings.put("state.dir", folder);
        StreamsBuilder builder = new StreamsBuilder();
        builder.stream(topic, Consumed.with(Serdes.String(), Serdes.String()))
                .foreach((key, value) -> System.out.println("read " + group + " " + value));
        KafkaStreams streams = new KafkaStreams(builder.build(), settings);
        streams.start();
        return streams;
    }

    /** It accepts every record, but for the one whose value is `open`, which it gives back once. */
    static AutoCloseable share(String group, String topic, String open) throws Exception {
        var earliest = new ConfigEntry("share.auto.offset.reset", "earliest");
        var resource = new ConfigResource(ConfigResource.Type.GROUP, group);
        var change = new AlterConfigOp(earliest, AlterConfigOp.OpType.SET);
        admin.incrementalAlterConfigs(Map.of(resource, List.of(change))).all().get();
        Properties settings = settings();
        settings.put("group.id", group);
        settings.put("share.acknowledgement.mode", "explicit");
        var text = new StringDeserializer();
        var consumer = new KafkaShareConsumer<>(settings, text, text);
        AtomicBoolean stopping = new AtomicBoolean();
        Thread thread = new Thread(() -> {
            consumer.subscribe(List.of(topic));
            while (!stopping.get()) {
                var records = consumer.poll(Duration.ofMillis(100));
                for (var record : records) {
                    boolean stays = record.value().equals(open);
                    consumer.acknowledge(
                            record, stays ? AcknowledgeType.RELEASE : AcknowledgeType.ACCEPT);
                    stopping.compareAndSet(false, stays);
                }
                consumer.commitSync();
                records.forEach(each -> System.out.println("read " + group + " " + each.value()));
            }
            consumer.close();
        });
        thread.start();
        return () -> {
            stopping.set(true);
            thread.join();
        };
    }

    /** "START:LAG" for each partition in order, as kafka-share-groups --describe has them. */
    static String starts(String group) throws Exception {
        var found = admin.listShareGroupOffsets(Map.of(group, new ListShareGroupOffsetsSpec()))
                .partitionsToOffsetInfo(group).get();
        return String.join(" ", found.entrySet().stream()
                .sorted(Map.Entry.comparingByKey((a, b) -> a.partition() - b.partition()))
                .map(Map.Entry::getValue)
                .map(each -> each == null ? "-1:-1" : each.startOffset() + ":" + each.lag().orElse(-1L))
                .toList());
    }

    public static void main(String[] arguments) throws Exception {
        bootstrap = arguments[0];
        folder = arguments[1];
        admin = Admin.create(settings());
        var running = new java.util.HashMap<String, AutoCloseable>();
        var input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split(" ");
            String answer = "";
            switch (words[0]) {
                case "streams" -> running.put(words[1], streams(words[1], words[2]));
                case "share" -> running.put(words[1], share(words[1], words[2], words[3]));
                case "stop" -> running.remove(words[1]).close();
                default -> answer = starts(words[1]);
            }
            System.out.println("done " + answer);
        }
        System.exit(0);
    }
}
